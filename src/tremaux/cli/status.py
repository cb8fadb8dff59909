"""How a command ends."""

import enum
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

import click

from tremaux.errors import TremauxError
from tremaux.support.origins import is_users
from tremaux.support.phrases import printable


class Status(enum.IntEnum):
    DONE = 0
    NOT_FOUND = 1
    """Nothing was found, or a check failed."""
    BAD_INPUT = 2
    HOOK_RAISED = 3
    TIMEOUT = 124
    INTERRUPTED = 130


def note(message: str) -> None:
    """Tell the user something that is not the answer. What it quotes cannot steer a terminal."""
    with suppress(BrokenPipeError):  # the work and its exit status matter more
        click.echo("\n".join(map(printable, message.split("\n"))), err=True)


def not_found(message: str | None = None) -> NoReturn:
    if message:
        note(message)
    raise click.exceptions.Exit(Status.NOT_FOUND)


class HookRaised(Exception):
    """The user's code raised this exception's cause."""

    def report(self) -> str:
        """The traceback, from where it enters the user's code."""
        assert self.__cause__
        report = traceback.TracebackException.from_exception(self.__cause__)
        theirs = [frame for frame in report.stack if is_users(frame.filename)]
        if theirs:
            del report.stack[: report.stack.index(theirs[0])]
        return "".join(report.format()).rstrip()


@contextmanager
def running_user_code() -> Iterator[None]:
    """Inside, an exception that is not Tremaux's own ends the command with its traceback."""
    try:
        yield
    except (TremauxError, click.exceptions.Exit, click.ClickException):
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        is_theirs = any(is_users(frame.filename) for frame in frames)
        if isinstance(error, OSError | MemoryError) and not is_theirs:
            raise  # a full disk or a closed pipe, say
        raise HookRaised from error
