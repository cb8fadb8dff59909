"""Decide whether one thread should have all the states, or each thread a shard of them."""

WORTH_SPREADING = 0.0015  # seconds of a round, above which several threads repay their barrier
MOVE_SECONDS = 1e-9  # about what it costs to move a byte of a table to another layout
DRIFT = 1.5  # how much slower a state may have become, as the tables grew
LEAST_TRIAL, RETRY = 0.01, 3  # seconds lost before threads are given up; see `_retry_at`
REVIEW_SECONDS = 0.2
NOISE = 0.05  # in the share of the time that a sample says could be saved


class Pacer:
    """The *debt* is the time that the other way would have saved. It moves once that repays a move.

    Where notes are long, sending a state takes longer than exploring it. Only a trial shows that,
    so if it `compares`, it holds the threads to the seconds for a state that one had before them.
    """

    def __init__(self, compares: bool) -> None:
        self._compares = compares
        self._debt = self._loss = self._elapsed = self._seconds = self._states = 0.0
        self._review_at = self._search_at = REVIEW_SECONDS
        self._retry_at = 0.0
        """Threads that proved slower are tried again when the search is `RETRY` times as old."""

    def should_move(
        self, is_alone: bool, seconds: float, rounds: int, states: int, held: int
    ) -> bool:
        """After some rounds, with `held` bytes of states."""
        self._elapsed, excess = self._elapsed + seconds, seconds - rounds * WORTH_SPREADING
        saving, cost = excess / 2 if is_alone else -(excess + seconds) / 8, MOVE_SECONDS * held
        self._debt = max(self._debt + saving, 0.0)
        if is_alone:
            self._seconds, self._states = self._seconds / 2 + seconds, self._states / 2 + states
            return self._debt > cost and self._elapsed > self._retry_at
        if self._compares and self._states:
            self._loss = max(
                self._loss + seconds - DRIFT * states * self._seconds / self._states, 0
            )
            if self._loss > cost + LEAST_TRIAL + self._elapsed / 32:
                self._retry_at = RETRY * self._elapsed
                return True
        return self._debt > cost + 2 * WORTH_SPREADING

    def note_move(self) -> None:
        self._debt = self._loss = 0.0

    def should_review(self) -> bool:
        """Whether it is time to look at how the states are shared among the shards."""
        if is_due := self._elapsed > self._review_at:
            self._review_at = self._elapsed + REVIEW_SECONDS
        return is_due

    def should_search(self, waste: float) -> bool:
        """Whether to look for a better way too, which takes longer."""
        if is_due := self._elapsed > self._search_at and waste > 2 * NOISE:
            self._search_at = 2.5 * self._elapsed
        return is_due

    def repays(self, saving: float, held: int) -> bool:
        """Whether a move would, that saves this share of the time. A search is half over."""
        return (saving - NOISE) * self._elapsed > MOVE_SECONDS * held
