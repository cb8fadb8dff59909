import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tremaux.cli.flags import (
    AT_LEAST_0,
    AT_LEAST_1,
    FILE,
    answer_flags,
    checkpoint_flag,
    timeout_flag,
)
from tremaux.cli.output import Output, as_json
from tremaux.cli.refusals import protect
from tremaux.cli.status import Status, note
from tremaux.errors import Timeout

if TYPE_CHECKING:
    from tremaux.crawl import Page, Progress, Site


class ProgressLine:
    """One line at the foot of the terminal, which makes way for whatever else is printed."""

    def __init__(self) -> None:
        self._width = 0

    def show(self, progress: "Progress") -> None:
        if progress.seconds >= 1:
            text = f"{progress.pages:,} pages in {progress.seconds:.0f} s"
            self._write(f"{text}, {progress.waiting:,} URLs waiting" if progress.waiting else text)

    def clear(self) -> None:
        if self._width:
            self._write("")

    def _write(self, text: str) -> None:
        click.echo(f"\r{text:{self._width}}\r", err=True, nl=False)
        self._width = len(text)


@click.command()
@click.argument("start")
@click.option("--grep", metavar="PATTERN", help="Print the lines of visible text that match.")
@click.option("-i", "--ignore-case", is_flag=True, help="With --grep: in either case.")
@click.option("-F", "--fixed-strings", is_flag=True, help="With --grep: plain text, no regex.")
@click.option("--broken", is_flag=True, help="Report dead links, assets and anchors.")
@click.option("--external", is_flag=True, help="With --broken: also links that leave the site.")
@click.option("--graph", type=FILE, help="Write the link graph: a .graphml, .dot or .json file.")
@click.option("--order", type=click.Choice(["breadth", "depth"]), help="Default: breadth.")
@click.option("--depth", type=AT_LEAST_0, metavar="N", help="Only within N links of the start.")
@click.option("--max-pages", type=AT_LEAST_1, metavar="N", help="Default: 100,000 on the web.")
@click.option("--max-variants", type=AT_LEAST_1, metavar="N", help="Of one URL. Default: 1,000.")
@click.option("--max-size", type=AT_LEAST_1, metavar="BYTES", help="Of one page. Default: 16 MiB.")
@click.option("--include", multiple=True, metavar="REGEX", help="Visit only URLs that match.")
@click.option("--exclude", multiple=True, metavar="REGEX", help="Never request URLs that match.")
@click.option("--span-hosts", is_flag=True, help="Follow links to other hosts.")
@click.option("--sitemap", is_flag=True, help="Also visit the pages that the sitemaps list.")
@click.option("--root", metavar="FOLDER", help="The top of a local site. Default: the start's.")
@click.option("--base-url", metavar="URL", help="Where a local site is served: a URL or a path.")
@click.option("--header", multiple=True, metavar="'NAME: VALUE'", help="For the start's origin.")
@click.option("--robots/--no-robots", default=True, help="Obey robots.txt. Default: obey.")
@click.option("--delay", type=float, metavar="SECONDS", help="Between requests to one host.")
@click.option("--concurrency", type=AT_LEAST_1, metavar="N", help="Requests at once. Default: 8.")
@click.option("--request-timeout", type=float, metavar="SECONDS", help="Default: 30.")
@timeout_flag
@checkpoint_flag
@answer_flags
@click.option("-q", "--quiet", is_flag=True, help="Print no summary and no progress.")
def command(start: str, graph: Path | None, output: Output, quiet: bool, **flags: Any) -> None:
    """List the pages of a site, search them or check their links.

    START is a URL, an HTML file or a folder. The crawl stays on its host and below its folder.
    Exit status 1 means that --grep found nothing, or that --broken found something.
    Status 2 means bad input, or that --broken could not check everything.
    """
    from tremaux.crawl import crawl, export

    options, line = _options(**flags), ProgressLine()
    protect(
        [start, _local_page(output.file, flags["root"] or start)],
        graph,
        output.file,
        flags["checkpoint"],
    )
    if graph:
        export.check_target(graph)
    if sys.stderr.isatty() and not quiet:
        options["progress"] = line.show
    is_search, is_check, printed = "grep" in options, options["broken"], 0
    with crawl(start, **options) as pages:
        try:
            for page in pages:
                if page.matches or not (is_search or is_check):
                    line.clear()
                    printed += output.lines(_lines(page, is_search, output.json))
        except Timeout:
            line.clear()
            _conclude(pages.site, output, graph, is_check, quiet)
            raise
        finally:
            line.clear()
    status = _conclude(pages.site, output, graph, is_check, quiet)
    if is_search and not printed:
        note("no match")
        status = status or Status.NOT_FOUND
    raise click.exceptions.Exit(status)


def _options(
    grep: str | None, ignore_case: bool, fixed_strings: bool, header: tuple[str, ...], **flags: Any
) -> dict[str, Any]:
    """The flags as keywords of `crawl`, which has the defaults."""
    from tremaux.crawl.settings import compiled

    if grep is not None:
        pattern = re.escape(grep) if fixed_strings else grep
        flags["grep"] = compiled(pattern, re.IGNORECASE if ignore_case else 0)
    elif ignore_case or fixed_strings:
        raise click.UsageError("-i and -F go with --grep")
    if flags["external"] and not flags["broken"]:
        raise click.UsageError("--external goes with --broken")
    if not all(":" in text for text in header):
        raise click.UsageError("--header takes 'NAME: VALUE'")
    pairs = (text.split(":", 1) for text in header)
    flags["headers"] = {name.strip(): value.strip() for name, value in pairs}
    return {name: value for name, value in flags.items() if value is not None}


def _local_page(file: Path | None, start: str) -> Path | None:
    """`file`, if a crawl from `start` may read it."""
    if file is None or not re.fullmatch(r"\.(x?html?|css)", file.suffix.lower()):
        return None
    top = Path(start).parent if os.path.isfile(start) else Path(start)
    return file if file.resolve().is_relative_to(top.resolve()) else None


def _lines(page: "Page", is_search: bool, json: bool) -> Iterable[str]:
    if is_search and json:
        return [as_json({"url": page.url, "line": line}) for line in page.matches]
    if is_search:
        return [f"{page.url}: {line}" for line in page.matches]
    record = {"url": page.url, "depth": page.depth, "title": page.title, "links": page.links}
    return [as_json(record) if json else page.url]


def _conclude(
    site: "Site", output: Output, graph: Path | None, is_check: bool, quiet: bool
) -> Status:
    """Print all that comes after the pages, and say how the check went, if there was one."""
    from tremaux.crawl import summary

    broken = site.broken() if is_check else []
    with suppress(BrokenPipeError):  # `| head` must not make a failed check pass
        output.lines([])
        for dead in broken:
            output.lines([as_json(dead._asdict())] if output.json else summary.report(dead))
    if graph:
        site.save_graph(graph)
    notes = [] if quiet else list(summary.summary(site, is_check))
    if is_check:
        notes += summary.missed(site)
    if not quiet:
        notes += [summary.verdict(site, broken)] if is_check else summary.failures(site)
    for text in notes + summary.warnings(site):
        note(text)
    if is_check and (site.cut_short or (site.missed() and not broken)):
        return Status.BAD_INPUT
    return Status.NOT_FOUND if broken else Status.DONE
