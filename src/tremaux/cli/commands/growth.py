import contextlib
import os
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tremaux.cli.flags import FILE, decimal_flag, output_flags, sheet_flag
from tremaux.cli.loading import load, load_module, named, split
from tremaux.cli.output import Output
from tremaux.cli.refusals import protect
from tremaux.cli.status import Status, note, running_user_code
from tremaux.errors import InputError
from tremaux.support.extras import need
from tremaux.support.phrases import some

if TYPE_CHECKING:
    from tremaux.growth import Timings

PLANET_STEPS = {"plain": 1, "tuned": 50}
_APPLIES_TO = {
    "a function": {"input", "sizes", "budget", "memory"},
    "--command": {"setup", "sizes", "budget", "memory"},
    "planets": {"engine", "sizes", "budget", "memory"},
    "a file of timings": {"size_column", "time_column", "decimal", "sheet", "series"},
}


@dataclass
class Asked:
    """What to say about each series."""

    expect: str | None
    at_most: str | None
    predict: tuple[float, ...]
    report: Path | None
    output: Output


@click.command()
@click.argument("target", required=False, metavar="[FILE.py:FUNCTION|TIMES.csv|TIMES.json|planets]")
@click.option("--command", "program", metavar="'PROGRAM {n}'", help="Time a shell command.")
@click.option("--input", metavar="NAME", help="The function that makes an input of size n.")
@click.option("--setup", metavar="'PROGRAM {n}'", help="Run before each --command, untimed.")
@click.option(
    "--engine", type=click.Choice(["plain", "tuned"]), help="For planets. Default: plain."
)
@click.option("--sizes", metavar="N,N,...", help="Default: as large as the budget allows.")
@click.option("--budget", type=float, metavar="SECONDS", help="Time for measuring. Default: 10.")
@click.option("--memory", is_flag=True, default=None, help="Measure peak memory too.")
@click.option("--size-column", metavar="NAME", help="The file's column or parameter of sizes.")
@click.option("--time-column", metavar="NAME", help="The file's column of times.")
@click.option("--series", metavar="NAME", help="One of the file's series. Default: each.")
@sheet_flag
@decimal_flag
@click.option("--expect", metavar="CLASS", help="Exit with 1 if the data rules this class out.")
@click.option("--at-most", metavar="CLASS", help="Exit with 1 if it grows faster, 2 if unsure.")
@click.option(
    "--predict", type=click.FloatRange(1, 1e100), multiple=True, metavar="N", help="Time at size N."
)
@click.option("--report", type=FILE, help="Write a .xlsx workbook with formulas and charts.")
@output_flags
def command(
    target: str | None,
    program: str | None,
    expect: str | None,
    at_most: str | None,
    predict: tuple[float, ...],
    report: Path | None,
    output: Output,
    **flags: Any,
) -> None:
    """Measure how run time grows, name its O-class, and explain the gap.

    FUNCTION gets what the file's `make_input(n)` returns, or else n. A CLASS is one of
    1, log n, sqrt n, n, n log n, n^2, n^3, n^4, c^n, n!; or an exponential such as 2^n.
    """
    from tremaux.growth import classes
    from tremaux.growth.reporting import workbook

    if (target is None) == (program is None):
        raise click.UsageError("give FILE.py:FUNCTION, a file of timings, `planets` or --command")
    expect, at_most = (name and classes.bound_named(name) for name in (expect, at_most))
    protect([target, split(target or "")[0]], output.file, output.picture, report)
    if report:
        workbook.check_target(report)
    if output.picture:
        need("matplotlib", "growth")
    found = _timings(target, program, {k: v for k, v in flags.items() if v is not None})
    if len(found) > 1 and (report or output.picture):
        raise InputError(f"choose the series to draw with --series: {_listed(found)}")
    asked = Asked(expect, at_most, predict, report, output)
    for remark in dict.fromkeys(text for timings in found.values() for text in timings.notes):
        note(remark)
    passed = [_answer(name, timings, asked, len(found) > 1) for name, timings in found.items()]
    if not all(passed):
        raise click.exceptions.Exit(Status.NOT_FOUND if False in passed else Status.BAD_INPUT)


def _timings(
    target: str | None, program: str | None, flags: dict[str, Any]
) -> "dict[str, Timings]":
    from tremaux import growth

    kind = _kind(target)
    if extra := sorted(set(flags) - _APPLIES_TO[kind]):
        raise click.UsageError(f"--{extra[0].replace('_', '-')} does not go with {kind}")
    if "sizes" in flags:
        flags["sizes"] = _sizes(flags["sizes"])
    if target is None:
        return {str(program): growth.measure_command(str(program), **flags)}
    if kind == "planets":
        return {target: _planets(**flags)}
    if kind == "a function":
        return {target: _function(target, **flags)}
    return _file(target, **flags)


def _kind(target: str | None) -> str:
    if target is None:
        return "--command"
    if target == "planets":
        return target
    is_code = target.endswith(".py") or (":" in target and not Path(target).exists())
    return "a function" if is_code else "a file of timings"


def _sizes(text: str) -> list[int]:
    words = re.findall(r"[^\s,;]+", text)
    for word in words:
        if not re.fullmatch("[1-9][0-9_]{0,30}(e[0-9]{1,2})?", word):
            raise InputError(f"--sizes: {word!r} is not a size. Write, for example, 100,1000,1e4")
    parts = (word.replace("_", "").partition("e") for word in words)
    return [int(digits) * 10 ** int(zeros or 0) for digits, _, zeros in parts]


def _function(target: str, input: str | None = None, **options: Any) -> "Timings":
    from tremaux import growth

    file, name = split(target)
    if name is None:
        raise InputError(f"{target!r} must be FILE.py:NAME, such as sorts.py:insertion_sort")
    # What the function prints, thousands of times, is not the answer.
    with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
        function = named(module := load_module(file), name)
        if input is None:
            make_input = getattr(module, "make_input", None)
        else:
            make_input = load(input) if ":" in input else named(module, input)
        with running_user_code():
            try:
                return growth.measure(function, make_input, **options)
            except (TypeError, AttributeError) as error:
                if make_input is None:
                    error.add_note(f"It got the size n, since {file} has no make_input(n).")
                raise


def _planets(engine: str = "plain", **options: Any) -> "Timings":
    from tremaux import growth, planets

    def run(bodies: list[planets.Body]) -> None:
        planets.simulate(bodies, PLANET_STEPS[engine], engine=engine, workers=1)

    return growth.measure(run, lambda n: planets.random_system(n, seed=n), **options)


def _file(
    path: str,
    size_column: str | None = None,
    time_column: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    series: str | None = None,
) -> "dict[str, Timings]":
    from tremaux import growth

    read = growth.read_timings(
        path, size=size_column, time=time_column, decimal=decimal, sheet=sheet
    )
    found = {name or path: timings for name, timings in read.items()}
    if series is None:
        return found
    names = [series] if series in found else [n for n in found if series.lower() in n.lower()]
    if not names:
        raise InputError(f"{path} has no series {series!r}. It has {_listed(found)}")
    return {name: found[name] for name in names}


def _listed(found: "dict[str, Timings]") -> str:
    return some(list(map(repr, found)), 20)


def _answer(name: str, timings: "Timings", asked: Asked, is_one_of_many: bool) -> bool | None:
    """Print and draw one series; return whether it passed the checks, or None if that is open."""
    from tremaux import growth
    from tremaux.growth.reporting import wording

    try:
        fit = growth.fit(timings.sizes, timings.seconds)
    except InputError as error:
        raise InputError(f"{name!r}: {error}") from None
    expected = asked.expect or ("n^2" if name == "planets" else None)
    is_within = not asked.at_most or fit.is_at_most(asked.at_most)
    passed: bool | None = is_within and (not asked.expect or fit.allows(asked.expect))
    expected = expected or (None if is_within else asked.at_most)
    lines = [f"{name!r}"] if is_one_of_many else []
    lines += [growth.report(fit, expected), ""]
    record = {**growth.record(fit, expected), "name": name, "passed": passed}
    record |= {"sizes": timings.sizes, "seconds": timings.seconds, "predictions": []}
    for n in asked.predict:
        lines.append(wording.prediction(n, predicted := fit.predict(n)))
        record["predictions"].append({"n": n, **asdict(predicted)})
    if timings.peak_bytes:
        memory = growth.fit(timings.sizes, timings.peak_bytes)
        peak = f"{timings.peak_bytes[-1]:,} bytes at n = {timings.sizes[-1]:,}"
        lines.append(f"Memory: {wording.headline(memory)}; {peak}")
        record["memory"] = {**growth.record(memory), "findings": [], "bytes": timings.peak_bytes}
    if asked.at_most:
        record["doubts"] = doubts = fit.doubts(asked.at_most) if is_within else ()
        doubt = wording.doubt(fit, asked.at_most) if doubts else timings.doubt
        if is_within and timings.is_short:
            doubt = doubt or "a run failed, or the budget ran out before the sizes were large."
        answer = "no." if not is_within else f"cannot tell: {doubt}" if doubt else "yes."
        lines.append(f"At most {asked.at_most}: {answer}")
        if doubt and passed:
            passed, record["passed"] = None, False
    asked.output.show("\n".join(lines).rstrip() + "\n" * is_one_of_many, record)
    asked.output.draw(lambda: growth.picture(fit, expected))
    if asked.report:
        growth.write_workbook(fit, asked.report, expected, title=name, timings=timings)
    return passed
