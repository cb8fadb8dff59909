"""Decide whether one thread should have all the states, or each thread a shard of them."""

WORTH_SPREADING = 0.0015  # seconds of a round, above which several threads repay their barrier
MOVE_SECONDS = 1e-9  # about what it costs to move a byte of a table to another layout
DRIFT = 1.5  # how much slower a state may have become, as the tables grew
PATIENCE = 1 / 24  # the share of the time so far that is lost before a way is tried again


class Pacer:
    """The *debt* is the time that the other way would have saved. It moves once that repays a move.

    Where notes are long, sending a state takes longer than exploring it. Only a trial shows that,
    so if it `compares`, it remembers each way's seconds for a state.
    """

    def __init__(self, compares: bool) -> None:
        self._compares = compares
        self._paces: dict[bool, float] = {}
        self._debt = self._elapsed = self._seconds = self._states = self._least_debt = 0.0

    def should_move(
        self, is_alone: bool, seconds: float, rounds: int, states: int, held: int
    ) -> bool:
        """After some rounds, with `held` bytes of states."""
        self._elapsed += seconds
        self._seconds, self._states = self._seconds / 2 + seconds, self._states / 2 + states
        excess, pace = seconds - rounds * WORTH_SPREADING, self._paces.get(not is_alone)
        saving = excess / 2 if is_alone else -excess / 8 - seconds / 8
        if pace and is_alone:
            saving = min(saving, seconds - states * pace)
        elif pace:
            saving = max(saving, seconds - states * pace * DRIFT)
        self._debt = max(self._debt + saving, 0.0)
        return self._debt > MOVE_SECONDS * held + self._least_debt

    def note_move(self, was_alone: bool) -> None:
        """If rounds had become too short for threads, their pace says nothing of longer ones."""
        is_telling = was_alone or self._seconds > 2 * WORTH_SPREADING
        self._paces.pop(was_alone, None)
        if self._compares and is_telling:
            self._paces[was_alone] = self._seconds / max(self._states, 1)
            self._least_debt = 0.0 if len(self._paces) < 2 else PATIENCE * self._elapsed
        self._debt = self._seconds = self._states = 0.0
