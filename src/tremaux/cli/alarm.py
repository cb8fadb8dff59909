"""Make `--timeout` hold where nothing looks at the clock: in a hook that never returns, say."""

import signal
import sys

from tremaux.errors import Timeout

GRACE = 2.0  # seconds in which a search stops by itself, and keeps what it has found
LONGEST = 1e8  # what every system's timer takes


class Overdue(KeyboardInterrupt):
    """It can strike anywhere, so it is no `Timeout`, on which a checkpoint would be saved."""


def allow() -> None:
    """Only a process that is Tremaux's own may have its signal taken."""
    if hasattr(signal, "SIGALRM"):
        signal.signal(signal.SIGALRM, _ring)


def start(timeout: float) -> None:
    if _is_allowed() and timeout < LONGEST:
        signal.setitimer(signal.ITIMER_REAL, timeout + GRACE)


def stop() -> None:
    if _is_allowed():
        signal.setitimer(signal.ITIMER_REAL, 0)


def _is_allowed() -> bool:
    return hasattr(signal, "SIGALRM") and signal.getsignal(signal.SIGALRM) is _ring


def _ring(*_: object) -> None:
    error = sys.exception()
    while error and not isinstance(error, Timeout):
        error = error.__context__
    if not error:  # or else the command is already giving what it found in time
        raise Overdue("the command was stopped, since it ran on past its timeout")
