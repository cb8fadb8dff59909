"""What a host's robots.txt allows, by RFC 9309."""

import re
from dataclasses import dataclass, field
from typing import Any

from tremaux.crawl.records import Reply
from tremaux.support.extras import need

NAME = "Tremaux"
LONGEST_CRAWL_DELAY = 300.0

# Both allow for the misspellings that are common, as Protego does.
_AGENT = re.compile(r"user[- ]?agent\b[\s:]*(\*(?!\S)|[a-z_-]*)", re.IGNORECASE)
_RULE = re.compile(r"(allow|dis+al+[ao]w|diasllow)\b", re.IGNORECASE)


@dataclass
class Robots:
    """The robots.txt of one origin."""

    rules: Any = None
    refusal: Reply | None = None
    """The reply to every request, if none may be made."""
    delay: float = 0.0
    sitemaps: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, reply: Reply) -> "Robots":
        if reply.error and not reply.status:
            return cls(refusal=Reply(error=f"{reply.error}, when asked for robots.txt"))
        if reply.status >= 500 or reply.status == 429 or reply.skipped:
            cause = reply.error or reply.skipped
            return cls(refusal=Reply(skipped=f"robots.txt is unreachable ({cause})"))
        if not reply.body:
            return cls()
        lines = re.split("[\r\n]", reply.body.decode("utf-8-sig", errors="replace"))
        if reply.cut:
            lines.pop()  # half a rule would match more than the whole
        lines = [line.partition("#")[0].strip() for line in lines]
        parse = need("protego", "crawl").Protego.parse
        rules = parse("\n".join(["User-agent: *", *_our_lines(lines)]))
        delay = rules.crawl_delay(NAME) or 0.0
        if delay > LONGEST_CRAWL_DELAY:
            return cls(refusal=Reply(skipped=f"robots.txt has a Crawl-delay of {delay:g} s"))
        return cls(rules, None, delay, list(parse("\n".join(lines)).sitemaps))

    def objection(self, url: str) -> Reply | None:
        if self.rules and not self.rules.can_fetch(url, NAME):
            return Reply(skipped="robots.txt forbids it")
        return self.refusal


def _our_lines(lines: list[str]) -> list[str]:
    """The lines of the groups that name this crawler, or else of the groups for `*`.

    Protego matches paths by the RFC, but not groups: there a name must match in full, and only an
    Allow or a Disallow ends a list of names.
    """
    name = NAME.lower()
    found: dict[str, list[str]] = {}
    agents: set[str] = set()
    has_rules = False
    for line in lines:
        if match := _AGENT.match(line):
            if has_rules:
                agents, has_rules = set(), False
            if (agent := match[1].lower()) in (name, "*"):
                agents.add(agent)
                found.setdefault(agent, [])
        else:
            has_rules = has_rules or bool(_RULE.match(line))
            for agent in agents:
                found[agent].append(line)
    return found.get(name, found.get("*", []))
