"""What a crawl has found, and the questions to ask of it."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from tremaux import graph
from tremaux.crawl import export, urls
from tremaux.crawl.records import MAX_REDIRECTS, OFF_THE_WEB, Visit
from tremaux.crawl.scope import Scope

LOOP = "a redirect loop"
STRAY = "outside the site (see --base-url and --root)"
_MOST_REASONS = 10


class Broken(NamedTuple):
    url: str
    kind: str
    """"link", "asset" or "anchor"."""
    reason: str
    pages: list[str]
    """The pages, style sheets and sitemaps that hold it."""


class Site:
    """It fills as the crawl goes. Each question takes O(pages + links)."""

    def __init__(self, start: str, scope: Scope) -> None:
        self.start, self.scope = start, scope
        self.pages: dict[str, int] = {}
        """The depth of each page, in the order of the crawl."""
        self.visits: dict[str, Visit] = {}
        self.sitemaps: dict[str, Visit] = {}
        self.styles: list[str] = []
        self.cut_short: list[str] = []
        """Why part of the site may be missing. Empty if none is."""
        self.notes: list[str] = []

    def cut(self, reason: str) -> None:
        if reason not in self.cut_short and len(self.cut_short) < _MOST_REASONS:
            self.cut_short.append(reason)

    def destination(self, url: str) -> str | None:
        """Where the known redirects from `url` end; None if they do not."""
        for _ in range(MAX_REDIRECTS + 1):
            visit = self.visits.get(url)
            if visit is None or not visit.redirect:
                return url
            url = visit.redirect
        return None

    def holders(self) -> Iterator[tuple[str, Visit]]:
        """Everything whose links belong to the site."""
        yield from ((url, self.visits[url]) for url in chain(self.pages, self.styles))
        yield from self.sitemaps.items()

    def graph(self) -> dict[str, list[str]]:
        """The other pages that each page links to, through any redirects."""
        return {page: [u for u in self._targets(page) if u in self.pages] for page in self.pages}

    def most_linked(self, k: int | None = None) -> list[tuple[str, int]]:
        """Pages, each with the number of pages that link to it."""
        linked = chain.from_iterable(map(self._targets, self.pages))
        return Counter(filter(self.pages.__contains__, linked)).most_common(k)

    def hosts(self, k: int | None = None) -> list[tuple[str, int]]:
        """Other hosts, each with the number of links to it."""
        links = Counter(chain.from_iterable(self.visits[page].links for page in self.pages))
        hosts: Counter[str] = Counter()
        for url, count in links.items():
            hosts[urls.host(url)] += count
        del hosts[""], hosts[self.scope.host]
        return hosts.most_common(k)

    def traps(self) -> list[list[str]]:
        """Groups of pages, the largest first, from which no link leads to the rest of the site.

        A page with no links is a trap of its own. The start's group is none, and neither is one
        with a link that the crawl stopped short of.
        """
        links, rank = self.graph(), {page: i for i, page in enumerate(self.pages)}
        traps = []
        for group in graph.strong_components(links, links.__getitem__):
            members = set(group)
            is_closed = all(members.issuperset(links[page]) for page in group)
            if is_closed and self.start not in members and not any(map(self._goes_on, group)):
                traps.append(sorted(group, key=rank.__getitem__))
        return sorted(traps, key=lambda trap: (-len(trap), rank[trap[0]]))

    def broken(self) -> list[Broken]:
        """What is dead. Without `broken=True`, only the links that the crawl tried to follow."""
        dead = {url: reason for url in self.visits if (reason := self._death(url))}
        lost = self._lost_anchors()
        found: dict[str, Broken] = {}
        for holder, visit in self.holders():
            strays = set(filter(self._is_stray, visit.strays))
            faults = {
                url: (kind, STRAY if url in strays else dead[url])
                for kind, held in (
                    ("link", visit.strays),
                    ("asset", visit.assets),
                    ("link", visit.links),
                )
                for url in held
                if url in dead or url in strays
            }
            faults |= {u: ("anchor", lost[u]) for u in visit.fragments + visit.links if u in lost}
            faults |= dict.fromkeys(visit.malformed, ("link", "a malformed URL"))
            for url, (kind, reason) in faults.items():
                found.setdefault(url, Broken(url, kind, reason, [])).pages.append(holder)
        return list(found.values())

    def skipped(self) -> dict[str, str]:
        """The URLs that a rule kept the crawl from, each with the reason."""
        skipped = {}
        for url, visit in self.visits.items():
            if visit.skipped:
                skipped[url] = visit.skipped
            elif visit.redirect and visit.redirect not in self.visits:
                skipped[url] = f"a redirect to {visit.redirect}, which was not followed"
        return skipped

    def missed(self) -> dict[str, str]:
        """The URLs that a check set out to try and could not, each with the reason.

        A check is complete if there are none, and if it was not `cut_short`.
        """
        reasons = ((url, visit.skipped) for url, visit in self.visits.items())
        return {url: reason for url, reason in reasons if reason not in ("", OFF_THE_WEB)}

    def unchecked(self) -> set[str]:
        """The links and assets that were not requested, such as those that leave the site."""
        held = {visit.redirect for visit in self.visits.values() if visit.redirect}
        for _, visit in self.holders():
            strays = set(filter(self._is_stray, visit.strays))
            held |= {*visit.links, *visit.assets} - strays
        return held - self.visits.keys()

    def save_graph(self, path: str | os.PathLike[str]) -> None:
        """As GraphML, DOT or JSON, by the file's suffix."""
        nodes = [export.Node(url, self.visits[url].title, d) for url, d in self.pages.items()]
        export.save(path, nodes, self.graph())

    def _targets(self, page: str) -> list[str]:
        links = self.visits[page].links
        if all(map(self.pages.__contains__, links)):
            return list(links)
        ends = dict.fromkeys(url if url in self.pages else self.destination(url) for url in links)
        return [url for url in ends if url is not None and url != page]

    def _goes_on(self, page: str) -> bool:
        """Whether it links to what may be a page of the site, and was not visited."""
        for url in self._targets(page):
            visit = self.visits.get(url)
            may_be_page = visit is None or visit.is_page or visit.skipped
            if may_be_page and url not in self.pages and self.scope.holds(url):
                return True
        return False

    def _death(self, url: str) -> str | None:
        end = self.destination(url)
        if end is None:
            return LOOP
        if end not in self.visits or not (error := self.visits[end].error):
            return None
        return error if end == url else f"{error}, after a redirect to {end}"

    def _is_stray(self, url: str) -> bool:
        """Whether a link out of the site is broken. It is not if excluded, or if requested."""
        return not (self.scope.excludes(url) or (url.startswith(urls.WEB) and url in self.visits))

    def _lost_anchors(self) -> dict[str, str]:
        """The links that end at an anchor which is not there, each with the reason."""
        links = set(chain.from_iterable(visit.fragments for _, visit in self.holders()))
        links.update(url for url, visit in self.visits.items() if visit.redirect)
        wanted = defaultdict(list)
        for link in links:
            url, has_fragment, _ = link.partition("#")
            if end := self.destination(url):
                imposed = self._imposed_fragment(url, end)
                if imposed and not has_fragment:
                    reason = f"no such anchor, after a redirect to {end}{imposed}"
                    wanted[end].append((link, imposed, reason))
                elif has_fragment and not imposed:
                    wanted[end].append((link, link, "no such anchor"))
        lost: dict[str, str] = {}
        for end, cases in wanted.items():
            visit = self.visits.get(end)
            if visit and visit.anchors is not None:
                anchors = set(visit.anchors.split("\n"))
                lost |= {link: why for link, to, why in cases if not urls.is_anchored(to, anchors)}
        return lost

    def _imposed_fragment(self, url: str, end: str) -> str:
        """The last `#anchor` among the redirects from `url` to `end`."""
        fragment = ""
        while url != end:
            visit = self.visits[url]
            url, fragment = visit.redirect, visit.fragment or fragment
        return fragment
