"""An SGF file as part of a position, compressed so that a link can hold it; and its games."""

import base64
import functools
import zlib

from tremaux import go
from tremaux.errors import InputError
from tremaux.go.records import record as reader
from tremaux.support.phrases import some
from tremaux.web.query import Answer, FieldError, Query

LARGEST_FILE = 2**20
MOST_ILLEGAL = 5
HEADLINE = {"GN": "", "EV": "", "RO": "Round ", "DT": "", "PC": "", "RE": "Result: "}
"""The properties that head a game, each with its label."""

EXAMPLES = {
    "group": "(;SZ[9]KM[7.5]GN[A winding group]"
    "AB[ee][ed][ec][dc][cc][fc][gc][gb][de][ce][be][cf][cg][fe][ge][gf][gg][hg][ef][eg][eh][bb][cb]"
    "AW[cd][bd][gd][hd][dg][dh][fg][fh][gh][eb][db][ch])",
    "ladder": "(;SZ[9]KM[7.5]GN[A ladder]AB[bg][ch][dh][cf]AW[cg])",
}


def packed(data: bytes) -> str:
    _check_size(data)
    return base64.urlsafe_b64encode(zlib.compress(data)).decode()


def uploaded(text: str) -> str:
    """A file that the page has sent in base64, packed."""
    try:
        data = base64.b64decode(text, validate=True)
    except ValueError:
        raise InputError("the file did not arrive whole") from None
    return packed(data)


@functools.lru_cache(maxsize=4)
def games(sgf: str) -> list[go.Record | InputError]:
    """Each game of a packed file or of an example, or why it cannot be read."""
    data = EXAMPLES.get(sgf) or _unpacked(sgf)
    return [game for game, _ in reader.games(*reader.text_of(data))]


def chosen(sgf: str, query: Query) -> tuple[go.Record, int]:
    """The game that the page asks for, or else the first that can be read; and its number."""
    found = games(sgf)
    first = next((n for n, game in enumerate(found, 1) if isinstance(game, go.Record)), 1)
    number = query.integer("game", first, 1, len(found))
    record = found[number - 1]
    if isinstance(record, InputError):
        cause = f"game {number} cannot be read: " * (len(found) > 1) + str(record)
        raise FieldError("game", cause) if query.text("game") else InputError(cause)
    return record, number


def about(sgf: str, record: go.Record, board: go.Board, move: int) -> Answer:
    """What the file says of a game, which `board` shows after so many moves."""
    root, found = record.tree, games(sgf)
    headline = [label + root[name] for name, label in HEADLINE.items() if name in root]
    notes = [
        *record.notes,
        *(f"{illegal}. It is played all the same" for illegal in board.forced[-MOST_ILLEGAL:]),
    ]
    if unread := [n for n, game in enumerate(found, 1) if isinstance(game, InputError)]:
        games_named = f"game{'s' * (len(unread) > 1)} {some(unread, 5)}"
        notes.append(f"{games_named} of this file cannot be read")
    return {
        "headline": [part for part in headline if part not in HEADLINE.values()],
        "summary": root["GC"] if "GC" in root else None,  # noqa: SIM401 (a node has no `get`)
        "black": record.black,
        "white": record.white,
        "games": len(found),
        "length": record.move_count,
        "comment": _comment(record, move),
        "notes": notes,
    }


def _unpacked(sgf: str) -> bytes:
    unpacker = zlib.decompressobj()
    try:
        data = unpacker.decompress(base64.urlsafe_b64decode(sgf), LARGEST_FILE + 1)
    except (ValueError, zlib.error):
        data = b""
    _check_size(data)
    if not unpacker.eof:
        raise InputError("the game record in this link is damaged or cut short")
    return data


def _comment(record: go.Record, move: int) -> str:
    """What the main line says from this move until the next."""
    comments, played, nodes = [], 0, [record.tree]
    while nodes and (played := played + ("B" in nodes[0] or "W" in nodes[0])) <= move:
        if played == move and "C" in nodes[0]:
            comments.append(nodes[0]["C"])
        nodes = nodes[0].children
    return "\n\n".join(comments)


def _check_size(data: bytes) -> None:
    if len(data) > LARGEST_FILE:
        raise InputError(f"the page opens files of up to {LARGEST_FILE // 2**20} MiB")
