"""Count the solutions, by whichever method suits the board and the keywords."""

from pathlib import Path
from typing import Unpack

from tremaux import questions
from tremaux.errors import InputError, partial_as
from tremaux.puzzles.queens.board import Given, checked
from tremaux.puzzles.queens.joining import tiles
from tremaux.puzzles.queens.problems import MirroredQueens, problem
from tremaux.puzzles.queens.symmetric import EightfoldQueens, TurnedQueens
from tremaux.support import store
from tremaux.support.deadline import Deadline

JOINED = range(12, tiles.LARGEST + 1)  # a smaller board is counted before the kernel could load
EIGHTFOLD = range(4, 33)  # the plans take O(n³) bits


def count(
    n: int, given: Given = (), unique: bool = False, **options: Unpack[questions.Options]
) -> int:
    """The number of solutions, or with `unique` of those that differ by more than a symmetry.

    O(n!) at worst; in practice, about seven times the work for each further queen.
    """
    n, placed = checked(n, given)
    queens = problem(n, placed.items(), unique)
    if placed:
        return questions.count(queens, **options)
    return _count_unique(n, options) if unique and n > 1 else _count_all(n, options)


def _count_all(n: int, options: questions.Options) -> int:
    if n not in EIGHTFOLD or options.get("max_depth") is not None:  # here a level is a column
        return questions.count(MirroredQueens(n), **options)
    if not _joins(n, options):
        return questions.count(EightfoldQueens(n), **options)
    from tremaux.puzzles.queens.joining.job import JoinedHalves

    return questions.run_job(JoinedHalves(n), **options)


def _joins(n: int, options: questions.Options) -> bool:
    """Whether to join half boards, and not walk. A checkpoint keeps the method that began it."""
    if n not in JOINED:
        return False
    saved, is_on_gpu = Path(options.get("checkpoint") or ""), options.get("device") == "cuda"
    if not saved.is_file():
        return options.get("engine", "auto") == "auto" and not is_on_gpu
    if store.read(saved)[2].get("identity", {}).get("problem") != "JoinedHalves":
        return False
    if is_on_gpu:
        raise InputError(
            f"{saved} holds a count that joins half boards, which only a CPU can do. Leave out "
            "the device to resume it, or name another file to start anew on the GPU"
        )
    return True


def _count_unique(n: int, options: questions.Options) -> int:
    """Burnside's lemma. No solution is its own reflection, and both quarter turns fix the same."""
    deadline, workers, fixed = Deadline(options.get("timeout")), options.get("workers"), 0
    with deadline, partial_as(lambda more: (fixed + (more or 0)) // 8):
        fixed = _count_all(n, options)
        for images, turns in ((2, 1), (4, 2)):
            turned = TurnedQueens(n, images)
            fixed += turns * questions.count(turned, workers=workers, timeout=deadline.left)
    return fixed // 8
