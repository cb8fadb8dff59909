"""The syntax of SGF: its tokens, and game trees read and written with nothing lost."""

import re
from collections.abc import Iterable, Iterator

from tremaux.errors import InputError

MOST_TOKENS = 2_000_000
TOO_LONG = f"it has more than {MOST_TOKENS:,} nodes, values and parentheses"

INSIDE = r"[^\\\]]*+(?:\\.[^\\\]]*+)*+"
VALUE = rf"\[{INSIDE}\]"
TOKENS = rf"""
      (?P<name>[A-Za-z]++) \s*+ \[ (?P<value>{INSIDE}) \]
    | \[ (?P<another>{INSIDE}) \]
    | (?P<node>;) | (?P<open>\( (?!\s*+\))) | (?P<close>\))
    | (?P<cut>[A-Za-z]*+ \s*+ (?:\[.*)? \Z)
    | (?P<stray>[A-Za-z]++ | \(\s*+\) | [^;()\[A-Za-z]++)
"""
"""These match any text, so that nothing is skipped unseen."""
FLAGS = re.VERBOSE | re.DOTALL
GAME_START = re.compile(r"\( \s*+ (?: ; \s*+ [;()] | ;? \s*+ [A-Za-z]++ \s*+ \[ )", FLAGS)

_TOKEN = re.compile(rf"\s*+ (?:{TOKENS})", FLAGS)
_ESCAPE = re.compile(r"\\(?:\r\n|\n\r|[\r\n]|(.))", re.DOTALL)
_LINE_BREAK = re.compile(r"\r\n?|\n\r")
_SPACES = str.maketrans("\t\v\f", "   ")
_NODES_IN_A_LINE = 10


class Node:
    """A node of a game tree. The first of its `children` continues the main line.

    `properties` has each value as the file spells it, with its escapes, since what they mean
    depends on the property. `node[name]` reads or sets a value as plain text, in which a tab is a
    space and a line ends in `\\n`.

    >>> root = parse("(;C[a \\\\] b];B[aa](;W[bb])(;W[cc]))")
    >>> root["C"], [child["W"] for child in root.children[0].children]
    ('a ] b', ['bb', 'cc'])
    """

    __slots__ = ("children", "properties")

    def __init__(self) -> None:
        self.properties: dict[str, list[str]] = {}
        self.children: list[Node] = []

    def __contains__(self, name: str) -> bool:
        return name in self.properties

    def __getitem__(self, name: str) -> str:
        return _LINE_BREAK.sub("\n", unescape(self.properties[name][0])).translate(_SPACES)

    def __setitem__(self, name: str, text: str) -> None:
        self.properties[name] = [re.sub(r"[\\\]]", r"\\\g<0>", text)]

    def add(self) -> "Node":
        """A new last child."""
        self.children.append(Node())
        return self.children[-1]

    def main_line(self) -> Iterator["Node"]:
        """This node, its first child, and so on."""
        yield (node := self)
        while node.children:
            yield (node := node.children[0])

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, in the order of the file."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += reversed(node.children)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and all(
            (ours.properties, len(ours.children)) == (theirs.properties, len(theirs.children))
            for ours, theirs in zip(self.walk(), other.walk(), strict=True)
        )

    def __repr__(self) -> str:
        return f"<Node {_spell(self.properties):.60}, {len(self.children)} children>"


def unescape(value: str) -> str:
    return _ESCAPE.sub(r"\1", value) if "\\" in value else value


def identifier(name: str) -> str:
    """Before FF[4], `SiZe` meant `SZ`. A name with no capitals is read as if it were all so."""
    return name if name.isupper() else re.sub("[a-z]", "", name) or name.upper()


def parse(text: str) -> Node:
    """The tree of the game that `text` begins with. O(length), and no recursion at any depth."""
    above_root = node = Node()
    branches: list[Node] = []
    values: list[str] = []
    in_node = False
    for count, token in enumerate(_TOKEN.finditer(text)):
        if count > MOST_TOKENS:
            raise InputError(f"the game tree is too large: {TOO_LONG}")
        kind = token.lastgroup
        name = identifier(token["name"]) if kind == "value" else ""
        # A semicolon may be missing after a parenthesis, or between two moves.
        is_second_move = name in ("B", "W") and ("B" in node or "W" in node)
        if kind == "node" or (name and not in_node) or is_second_move:
            node, in_node, values = node.add(), True, []
        if name:
            values = node.properties.setdefault(name, [])
        if kind in ("value", "another"):
            values.append(token[kind])
        elif kind == "open":
            branches.append(node)
            in_node, values = False, []
        elif kind == "stray":
            values = []
        elif kind == "close" and branches:
            if node is branches[-1] and not node.children:
                node.add()  # the main line ends here, though this variation has only stray text
            node, in_node, values = branches.pop(), False, []
            if not branches:
                break
    if not above_root.children:
        raise InputError("there is no SGF game tree in this text")
    return above_root.children[0]


def write(roots: Iterable[Node]) -> str:
    """Some game trees as the text of one file, which declares that it is to be saved as UTF-8."""
    return "".join(piece for root in roots for piece in (*_pieces(root), "\n"))


def _pieces(root: Node) -> Iterator[str]:
    stack: list[Node | str] = [")", root, "("]
    declares = "CA" in root or not all(_spell(node.properties).isascii() for node in root.walk())
    written = 0
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            yield node
            continue
        properties = node.properties
        if declares and (node is root or "CA" in node):
            properties = {**properties, "CA": ["UTF-8"]}
        yield _spell(properties) + ("" if written % _NODES_IN_A_LINE else "\n")
        written += 1
        for child in reversed(node.children):
            stack += (")", child, "(") if len(node.children) > 1 else (child,)


def _spell(properties: dict[str, list[str]]) -> str:
    return ";" + "".join(f"{name}[{']['.join(values)}]" for name, values in properties.items())
