"""Time a program in any language."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass

from tremaux.errors import InputError
from tremaux.growth.measuring.schedule import TooLarge, Visit, collect
from tremaux.growth.timings import Timings

SIZE = "{n}"

# A process's peak memory starts at that of its parent. So a small Python process, and not this
# large one, starts the command.
_REPORT_PEAK = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawn("/bin/sh", ["sh", "-c", sys.argv[1]], os.environ, file_actions=quiet)
print(os.wait4(child, 0)[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def measure_command(
    command: str,
    sizes: Iterable[int] | None = None,
    budget: float = 10,
    *,
    setup: str | None = None,
    memory: bool = False,
) -> Timings:
    """Like `measure`, for a shell command in which `{n}` stands for the size.

    `setup` runs before each timing, outside the clock. A run that outlasts the whole budget is
    stopped, with all that it started, and no larger size is tried. `memory` finds the peak
    resident size. A command that fails is an `InputError`.
    """
    if SIZE not in command + (setup or ""):
        raise InputError(f"{command!r} must have {SIZE} where the size goes")
    if memory and sys.platform == "win32":
        raise InputError("a program's memory cannot be measured on Windows")
    return collect(_Runs(command, setup, budget), sizes, budget, memory, time.perf_counter)


@dataclass
class _Runs:
    command: str
    setup: str | None
    patience: float

    def visit(self, n: int, chill: int | None = None) -> Visit:
        making = self._set_up(n)
        return Visit(_run(self.command.replace(SIZE, str(n)), self.patience), making)

    def peak_bytes(self, n: int) -> int:
        self._set_up(n)
        words = [sys.executable, "-I", "-S", "-c", _REPORT_PEAK, self.command.replace(SIZE, str(n))]
        return int(
            subprocess.check_output(words, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        )

    def _set_up(self, n: int) -> float:
        return _run(self.setup.replace(SIZE, str(n)), self.patience) if self.setup else 0


def _run(line: str, patience: float) -> float:
    with tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        child = subprocess.Popen(
            line,
            shell=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        )
        # `wait(timeout)` polls, which would round the time up.
        alarm = threading.Timer(patience, _stop, [child])
        try:
            alarm.start()
            status = child.wait()
            seconds = time.perf_counter() - began
        finally:
            alarm.cancel()
            _stop(child)
            child.wait()
        if status and seconds >= patience:
            raise TooLarge(f"{line!r} outlasted the budget of {patience:g} s")
        if status:
            errors.seek(max(0, errors.seek(0, os.SEEK_END) - 500))
            said = errors.read().decode(errors="replace").strip()
            raise InputError(
                f"{line!r} ended with status {status}" + (f": {said!r}" if said else "")
            )
    return seconds


def _stop(child: "subprocess.Popen[bytes]") -> None:
    if child.returncode is not None:
        return
    if sys.platform == "win32":
        child.kill()
    else:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
