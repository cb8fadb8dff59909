"""The `tremaux` command. Each module of `commands` is one subcommand, loaded when it is named."""

import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from tremaux.cli import alarm, commands
from tremaux.cli.status import HookRaised, Status, note
from tremaux.errors import Timeout, TremauxError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(m.name.replace("_", "-") for m in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in (names := self.list_commands(ctx)):
            import difflib

            for similar in difflib.get_close_matches(cmd_name, names, 1):
                ctx.fail(f"No such command {cmd_name!r}. Did you mean {similar!r}?")
            return None
        module = importlib.import_module(f"{commands.__name__}.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        for each in (command, *getattr(command, "commands", {}).values()):
            each.short_help = (each.help or "").partition("\n")[0]  # or else click cuts it short
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tremaux")
def tremaux() -> None:
    """Backtracking and graph search, faster than hand-written C."""


def main(args: Sequence[str] | None = None) -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # an answer may hold any character
    alarm.allow()
    status = run(args)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # it has been dealt with, and would be reported again on the way out
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)


def run(args: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status."""
    sys.set_int_max_str_digits(0)  # counts are exact, however long
    try:
        _invoke(list(sys.argv[1:] if args is None else args))
    except click.exceptions.Exit as done:
        return done.exit_code
    except BrokenPipeError:
        pass
    except click.ClickException as error:
        return _misused(error)
    except (Timeout, alarm.Overdue) as timeout:
        return _failed(timeout, Status.TIMEOUT)
    except (KeyboardInterrupt, click.Abort):
        return _failed("interrupted", Status.INTERRUPTED)
    except HookRaised as raised:
        note(raised.report())
        return Status.HOOK_RAISED
    except TremauxError as error:
        return _failed(error)
    except MemoryError:
        return _failed("out of memory")
    except OSError as error:
        named = f"{error.filename}: " if error.filename else ""
        return _failed(f"{named}{error.strerror or error}")
    return Status.DONE


def _invoke(args: list[str]) -> None:
    try:
        with tremaux.make_context("tremaux", args) as ctx:
            tremaux.invoke(ctx)
        sys.stdout.flush()
    finally:
        alarm.stop()


def _misused(error: click.ClickException) -> int:
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        error.show()
        return Status.BAD_INPUT
    ctx = error.ctx if isinstance(error, click.UsageError) else None
    return _failed(error.format_message() + (f"\nSee `{ctx.command_path} --help`." if ctx else ""))


def _failed(cause: object, status: Status = Status.BAD_INPUT) -> int:
    note(f"tremaux: {cause}")
    return status
