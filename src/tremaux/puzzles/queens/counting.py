"""Count the solutions, or estimate that count, by whichever method suits the board and keywords."""

from pathlib import Path
from typing import Unpack

from tremaux import questions
from tremaux.errors import InputError, partial_as
from tremaux.problem import Problem
from tremaux.puzzles.queens.board import Given, checked
from tremaux.puzzles.queens.joining import tiles
from tremaux.puzzles.queens.problems import MirroredQueens, problem
from tremaux.puzzles.queens.symmetric import EightfoldQueens, TurnedQueens
from tremaux.search.options import settings_of
from tremaux.search.tree.estimating import RATE_DOUBT, Estimate
from tremaux.support import store
from tremaux.support.deadline import Deadline
from tremaux.support.interval import Interval

JOINED = range(12, tiles.LARGEST + 1)  # a smaller board is counted before the kernel could load
EIGHTFOLD = range(4, 33)  # on a larger board, its table of plans would be too large
SAMPLING_SECONDS = 1.0

TURNS = (2, 1), (4, 2)
"""For a half turn and a quarter turn: the images of a queen, and how many such turns there are."""


def count(
    n: int, given: Given = (), unique: bool = False, **options: Unpack[questions.Options]
) -> int:
    """The number of solutions, or with `unique` of those that differ by more than a symmetry.

    O(n!) at worst; in practice, six to eleven times the work for each further queen.
    """
    n, placed = checked(n, given)
    queens = problem(n, placed.items(), unique)
    if placed:
        return questions.count(queens, **options)
    return _count_unique(n, options) if unique and n > 1 else _count_all(n, options)


def estimate(
    n: int,
    given: Given = (),
    unique: bool = False,
    seed: int | None = None,
    **options: Unpack[questions.Options],
) -> Estimate:
    """The nodes, solutions and seconds of `count` with the same arguments, with 95% intervals.

    It takes a second or two, and up to ten on the largest boards that are joined.
    """
    n, placed = checked(n, given)
    queens = problem(n, placed.items(), unique)
    if placed:
        return questions.estimate(queens, seed, **options)
    return _estimate_unique(n, seed, options) if unique and n > 1 else _estimate(n, seed, options)


def _count_all(n: int, options: questions.Options) -> int:
    if (layout := _joined_layout(n, options)) is None:
        return questions.count(_walked(n, options), **options)
    from tremaux.puzzles.queens.joining.job import JoinedHalves

    return questions.run_job(JoinedHalves(n, layout), **options)


def _estimate(n: int, seed: int | None, options: questions.Options) -> Estimate:
    settings = settings_of(options, "estimate")
    if _joined_layout(n, options) is None:
        return questions.estimate(_walked(n, options), seed, **options)
    from tremaux.puzzles.queens.joining.sampling import sample

    at_most = float("inf") if settings.timeout is None else settings.timeout / 2
    found = sample(n, seed, SAMPLING_SECONDS, at_most)
    workers = min(settings.worker_count, tiles.count(n))
    return Estimate(found.halves, found.solutions, found.seconds.scaled(1 / workers, RATE_DOUBT))


def _walked(n: int, options: questions.Options) -> Problem:
    """The problem to search. With `max_depth`, each level of its tree must be one column."""
    is_eightfold = n in EIGHTFOLD and options.get("max_depth") is None
    return EightfoldQueens(n) if is_eightfold else MirroredQueens(n)


def _joined_layout(n: int, options: questions.Options) -> int | None:
    """The layout of the tiles, if half boards are to be joined, or None for a search.

    A checkpoint keeps the method and the layout that began it.
    """
    if n not in JOINED or options.get("max_depth") is not None:
        return None
    saved, is_on_gpu = Path(options.get("checkpoint") or ""), options.get("device") == "cuda"
    if not saved.is_file():
        return tiles.LAYOUT if options.get("engine", "auto") == "auto" and not is_on_gpu else None
    identity = store.read(saved)[2].get("identity", {})
    if identity.get("problem") != "JoinedHalves":
        return None
    if is_on_gpu:
        raise InputError(
            f"{saved} holds a count that joins half boards, which only a CPU can do. Leave out "
            "the device to resume it, or name another file to start anew on the GPU"
        )
    return 1 if identity.get("layout") == 1 else tiles.LAYOUT  # any other is refused on loading


def _count_unique(n: int, options: questions.Options) -> int:
    """By Burnside's lemma: over the eight symmetries, the mean of how many solutions each keeps.

    Doing nothing keeps them all, and a reflection keeps none, so only the turns need a search.
    """
    deadline, workers, kept = Deadline(options.get("timeout")), options.get("workers"), 0
    with deadline, partial_as(lambda more: (kept + (more or 0)) // 8):
        kept = _count_all(n, options)
        for images, turns in TURNS:
            turned = TurnedQueens(n, images)
            kept += turns * questions.count(turned, workers=workers, timeout=deadline.left)
    return kept // 8


def _estimate_unique(n: int, seed: int | None, options: questions.Options) -> Estimate:
    deadline, workers = Deadline(options.get("timeout")), options.get("workers")
    parts = [_estimate(n, seed, options)]
    kept = [parts[0].solutions]
    for images, turns in TURNS:
        turned = TurnedQueens(n, images)
        parts.append(questions.estimate(turned, seed, workers=workers, timeout=deadline.left))
        kept.append(parts[-1].solutions.scaled(turns, 1))
    nodes, seconds = _sum([part.nodes for part in parts]), _sum([part.seconds for part in parts])
    return Estimate(nodes, _sum(kept).scaled(1 / 8, 1), seconds)


def _sum(parts: list[Interval]) -> Interval:
    return Interval(*map(sum, zip(*((p.value, p.low, p.high) for p in parts), strict=True)))
