"""The colours, the choices that rule sets make, and how a move breaks them."""

import re
from typing import NamedTuple

from tremaux.errors import InputError

BLACK, WHITE = "B", "W"
OPPONENT = {BLACK: WHITE, WHITE: BLACK}
KO_RULES = ("positional", "situational", "simple")


class Move(NamedTuple):
    colour: str
    point: str
    """A name such as "D4", or "pass"."""

    def __str__(self) -> str:
        return f"{self.colour} {self.point}"


class Rules(NamedTuple):
    """What makes a move legal."""

    ko: str = "positional"
    suicide: bool = False


RULE_SETS = {
    "Chinese": Rules("positional"),
    "Japanese": Rules("simple"),
    "Korean": Rules("simple"),
    "AGA": Rules("situational"),
    "BGA": Rules("situational"),
    "French": Rules("situational"),
    "NZ": Rules("situational", suicide=True),
    "Tromp-Taylor": Rules("positional", suicide=True),
    "Lenient": Rules("simple", suicide=True),
    # Ing allows some repetitions, by whether life and death are settled. That takes a judge, so
    # only what is illegal in every case is refused.
    "Ing": Rules("simple", suicide=True),
}
BY_TERRITORY = ("Japanese", "Korean")
"""These count territory and prisoners. All the others count area."""
FREE_HANDICAP_STONES = {"Chinese": 0, "AGA": 1, "BGA": 1, "French": 1}
"""Under these rules, White gets a point for each handicap stone beyond the number given."""
_SPELLINGS = {
    "Chinese": "chinese|china|cn|中国|中國",
    "Japanese": "japanese|japan|jp|jpn|日本",
    "Korean": "korean|korea|kr|韩国|한국",
    "AGA": "aga|american",
    "BGA": "bga|british",
    "French": "french",
    "NZ": "nz|new.?zealand",
    "Ing": "ing|goe|应氏|應氏",
    "Tromp-Taylor": "tromp.?taylor|tt",
    "Lenient": "lenient",
}


def find_rule_set(name: str) -> str | None:
    """The key of `RULE_SETS` that `name` is a spelling of, or None."""
    for known, spellings in _SPELLINGS.items():
        if re.match(f"(?:{spellings})(?![a-z])", name.strip().lower()):
            return known
    return None


def rule_set_named(name: str | None) -> str | None:
    """Like `find_rule_set`, but an unknown name is an `InputError`. No name gives None."""
    if not name or name in RULE_SETS:
        return name or None
    if known := find_rule_set(name):
        return known
    raise InputError(f"no rule set is called {name!r}; there are {', '.join(RULE_SETS)}")


def rules_of(rule_set: str | None) -> Rules:
    return RULE_SETS[rule_set] if rule_set else Rules()


def colour_of(word: str) -> str:
    """`BLACK` or `WHITE`, from a letter or a word in any case."""
    if isinstance(word, str) and word.lower() in ("b", "black", "w", "white"):
        return word[0].upper()
    raise InputError(f"{word!r} is not a colour. Write B or W")


REASONS = {
    "occupied": "the point is occupied",
    "off the board": "the point is off the board",
    "suicide": "it is suicide",
    "ko": "it retakes a ko at once",
    "superko": "it repeats an earlier position (superko)",
    "out of turn": "it is the other player's turn",
    "game over": "two passes have ended the game",
}


class IllegalMove(InputError):
    """`move`, which would have been move `number` from 1, breaks a rule. See `REASONS`."""

    def __init__(self, reason: str, move: Move, number: int) -> None:
        super().__init__(reason, move, number)
        self.reason, self.move, self.number = reason, move, number

    def __str__(self) -> str:
        return f"move {self.number}, {self.move}, is illegal: {REASONS[self.reason]}"
