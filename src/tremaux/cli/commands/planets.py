import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tremaux.cli.flags import (
    AT_LEAST_0,
    FILE,
    decimal_flag,
    output_flags,
    seed_flag,
    sheet_flag,
    timeout_flag,
    workers_flag,
)
from tremaux.cli.output import Output
from tremaux.cli.refusals import protect
from tremaux.cli.status import note
from tremaux.errors import InputError
from tremaux.support.phrases import counted

if TYPE_CHECKING:
    from tremaux.planets import Body

SI_MASS = 1e18


@click.command()
@click.argument("system", metavar="N|FILE|solar")
@click.option("--steps", type=AT_LEAST_0, default=100, metavar="S", help="Default: 100.")
@click.option("--dt", type=float, default=0.01, help="The time of one step. Default: 0.01.")
@click.option(
    "--method",
    type=click.Choice(["leapfrog", "euler"]),
    default="leapfrog",
    help="How a step is taken. Default: leapfrog.",
)
@click.option("--gravity", type=float, help="G, which is 6.6743e-11 in SI units. Default: 1.")
@click.option("--softening", type=float, default=0.0, help="A length that tames close encounters.")
@click.option(
    "--engine",
    type=click.Choice(["auto", "plain", "tuned"]),
    default="auto",
    help="The version to read, or the compiled one. Default: auto.",
)
@decimal_flag
@sheet_flag
@click.option("--save", type=FILE, help="Write the bodies, as they end, to a CSV file.")
@seed_flag
@workers_flag
@timeout_flag
@output_flags
def command(
    system: str,
    decimal: str | None,
    sheet: str | None,
    gravity: float | None,
    seed: int | None,
    save: Path | None,
    output: Output,
    **options: Any,
) -> None:
    """Move bodies under Newton's gravity, and report the drift of energy.

    N is a star with N-1 random planets, and `solar` the Sun with the four gas giants. A file has
    the columns mass, x, y, z, vx, vy, vz and name.
    """
    from tremaux import planets

    protect([system], output.file)
    protect([], save, output.file, output.picture)  # --save may carry on in the same file
    saved = Output(file=save)
    bodies = _bodies(system, seed, decimal, sheet)
    if gravity is None and max(body.mass for body in bodies) > SI_MASS:
        note(
            "G is 1, but these masses look like kilograms. With metres and seconds, "
            "add --gravity 6.6743e-11"
        )
    run = planets.simulate(bodies, gravity=1 if gravity is None else gravity, **options)
    record = {
        "bodies": len(run.bodies),
        "steps": run.steps,
        "engine": run.engine,
        "energy_before": run.energy_before,
        "energy_after": run.energy_after,
        "drift": run.drift,
    }
    text = (
        f"{counted(len(bodies), 'body', 'bodies')}, {counted(run.steps, 'step')} of "
        f"{options['dt']:g}, {options['method']}\nenergy before  {run.energy_before:.9g}\n"
        f"energy after   {run.energy_after:.9g}\ndrift          {run.drift:.2g}"
    )
    if save:
        saved.stream.write(planets.as_csv(run.bodies))
    if str(save) != "-" or output.file:
        output.show(text, record)
    output.draw(lambda: planets.picture(run))


def _bodies(system: str, seed: int | None, decimal: str | None, sheet: str | None) -> "list[Body]":
    from tremaux import planets

    is_random = re.fullmatch("[0-9]{1,20}", system)
    if seed is not None and not is_random:
        raise click.UsageError("--seed goes with a number of random bodies")
    if (decimal or sheet) and (is_random or system == "solar"):
        raise click.UsageError(f"{'--decimal' if decimal else '--sheet'} goes with a file")
    if is_random:
        return planets.random_system(int(system), seed)
    if system == "solar":
        return planets.solar_system()
    if system != "-" and not Path(system).exists():
        raise InputError(f"{system!r} is not a number of bodies, a file, or `solar`")
    notes: list[str] = []
    bodies = planets.read_bodies(system, decimal=decimal, sheet=sheet, notes=notes)
    for remark in notes:
        note(remark)
    return bodies
