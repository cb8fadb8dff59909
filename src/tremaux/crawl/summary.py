"""A crawl's findings in words."""

from collections.abc import Iterator, Sequence

from tremaux.crawl.site import Broken, Site
from tremaux.support.phrases import counted, some

SHOWN = 5


def summary(site: Site, is_check: bool) -> Iterator[str]:
    yield counted(len(site.pages), "page")
    yield from _section(
        "most linked pages", [f"{n:,}  {url}" for url, n in site.most_linked(SHOWN)]
    )
    yield from _section("most linked hosts", [f"{n:,}  {host}" for host, n in site.hosts(SHOWN)])
    traps = [f"{counted(len(trap), 'page')}: {some(trap, 3)}" for trap in site.traps()]
    yield from _section("traps, with no link back to the rest of the site", traps)
    listed = site.missed() if is_check else {}  # by `missed`, in full
    skipped = [f"{url}: {why}" for url, why in site.skipped().items() if url not in listed]
    yield from _section("skipped", skipped)


def missed(site: Site) -> list[str]:
    lines = [f"  {url}: {why}" for url, why in site.missed().items()]
    return ["could not be checked (--exclude leaves a URL out):", *lines] if lines else []


def failures(site: Site) -> Iterator[str]:
    """For a crawl that was not asked for the full report."""
    lines = [f"{dead.url}: {dead.reason} (on {some(dead.pages, 1)})" for dead in site.broken()]
    return _section("failed (--broken lists them in full)", lines)


def verdict(site: Site, broken: list[Broken]) -> str:
    if site.cut_short or site.missed():
        text = f"the check is incomplete: {len(broken):,} broken in the part that was checked"
    else:
        text = f"{len(broken):,} broken" if broken else "nothing is broken"
    pages = (url for url, visit in site.visits.items() if visit.is_page and url not in site.pages)
    if unread := sum(map(site.scope.holds, pages)):
        text += f"; not checked: the links on {counted(unread, 'page')} beyond the crawl"
    if unchecked := site.unchecked():
        text += f"; not checked: {counted(len(unchecked), 'URL')} outside the crawl"
    return text


def warnings(site: Site) -> list[str]:
    return site.notes + [f"the crawl was cut short: {reason}" for reason in site.cut_short]


def report(dead: Broken) -> list[str]:
    return [f"{dead.url}: {dead.reason}", *(f"    on {page}" for page in dead.pages)]


def _section(heading: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield f"{heading}:"
        yield from (f"  {line}" for line in lines[:SHOWN])
    if len(lines) > SHOWN:
        yield f"  and {len(lines) - SHOWN:,} more"
