import codecs
import random
from pathlib import Path

import pytest

from tremaux import InputError
from tremaux.go import Board, IllegalMove, Rules, parse_sgf, read_sgf, replay, tree_of, write_sgf

GAMES = Path("/usr/share/goban")
RICH = r"""(;FF[4]SZ[9]AP[a\:b:1]PB[Å \] \\]C[two
lines;B[ii\] (:]XX[][1]AB[aa:bb];B[cc]BL[1.5]C[;W[hh\])];W[dd]LB[aa:x][bb:y]
(;B[ee];W[](;B[ff])(;B[gg]C[(]))(;B[hh]))"""


def one(data):
    [record] = parse_sgf(data)
    return record


def moves(record):
    return " ".join(colour + point for colour, point in record.moves)


@pytest.mark.parametrize(
    ("text", "expected", "note"),
    [
        ("(;B[tt];W[];B[aa])", "Bpass Wpass BA19", None),
        ("(;SZ[21];B[tt])", "BU2", None),
        ("(SZ[9];B[aa])", "BA9", None),
        ("(;SiZe[9];Black[aa];White[bb])", "BA9 WB8", None),
        ("(;SZ[9:13];B[am];W[ia])", "BA1 WJ13", None),
        ("(;B[a\na];W\n[b\\\nb] ; B[cc])", "BA19 WB18 BC17", None),
        ("\ufeff(;B[aa]W[bb])\r\n\x1a", "BA19 WB18", None),
        ("(;B[aa](;W[bb](;B[cc])(;B[dd]))(;W[ee]))", "BA19 WB18 BC17", None),
        (RICH, "BC7 WD6 BE5 Wpass BF4", None),
        ("From: me (at home)\n(;B[aa])", "BA19", "text before"),
        ("(;B[aa];B[bb])", "BA19 BB18", "move 2 is by the same colour"),
        ("(;B[aa];W[bb];B[cc][dd])", "BA19 WB18 BC17 BD16", "same colour"),
        ("(;b[aa];W[bb])", "BA19 WB18", "b[...] is read as B[...]"),
        ("(;B[aa];W[bb];B[c", "BA19 WB18", "cut short"),
        ("(;B[aa];W[bb]", "BA19 WB18", "cut short"),
        ("(;B[aa];W bb])", "BA19", "stray text"),
        ("(;B[aa];[bb])", "BA19", "stray text"),
        ("(;B[aa]);W[bb])", "BA19", "look like moves"),
        ("(;HA[1];B[aa])", "BA19", "HA[1]"),
        ("(;HA[7.5];B[aa])", "BA19", "HA[7.5]"),
        ("(;KM[];B[aa])", "BA19", "KM[]"),
        ("(;PB[a]PB[b];B[aa])", "BA19", "PB is given more than once"),
        ("(;RU[house];B[aa])", "BA19", "RU[house]"),
    ],
)
def test_main_lines(text, expected, note):
    record = one(text.encode())
    assert moves(record) == expected
    assert note in " ".join(record.notes) if note else record.notes == []
    again = one(write_sgf(record))
    assert moves(again) == expected


@pytest.mark.parametrize(
    ("written", "komi"),
    [("750", 7.5), ("650", 6.5), ("375", 7.5), ("50", 0.5), ("6,5", 6.5), ("3.75", 7.5)],
)
def test_odd_komi_is_read_with_a_note(written, komi):
    record = one(f"(;KM[{written}])")
    assert (record.komi, record.notes) == (komi, [f"KM[{written}] is read as {komi}"])


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize(
    ("charset", "black", "white"),
    [
        ("GB2312", "古力", "常昊"),
        ("GB2312", "聂卫平", "马晓春"),
        ("GBK", "芈昱廷", "柯洁"),
        ("Shift_JIS", "井山裕太", "代表"),
        ("Shift_JIS", "guest", "表"),
        ("EUC-KR", "이세돌", "박정환"),
        ("Big5", "周俊勳", "許皓鋐"),
        ("UTF-8", "一力遼", "Müller"),
        ("ISO-8859-1", "José", "Müller"),
    ],
)
def test_names(charset, black, white, declared):
    text = f"(;PB[{black}]PW[{white}]{f'CA[{charset}]' * declared};B[aa])"
    record = one(text.encode(charset))
    if (black, declared) == ("古力", False):  # these eight bytes are good Big5 too
        assert "there is no CA" in record.notes[0]
        black, white = record.black, record.white
    for game in record, one(write_sgf(record)):
        assert (game.black, game.white, moves(game)) == (black, white, "BA19")


@pytest.mark.parametrize(
    "data",
    [
        "(;CA[gb2312]PB[聂卫平])".encode(),
        codecs.BOM_UTF8 + "(;CA[gb2312]PB[聂卫平])".encode(),
        "(;CA[rot13]PB[聂卫平])".encode("gb2312"),
        "(;CA[UTF-16]PB[聂卫平])".encode("gb2312"),
        "(;PB[聂卫平])".encode("utf-16"),
        codecs.BOM_UTF8 + "(;PB[聂卫平])".encode(),
    ],
)
def test_a_wrong_or_needless_charset(data):
    assert one(data).black == "聂卫平"


@pytest.mark.parametrize("charset", ["EUC-JP", "ISO-2022-JP", "KOI8-R"])
def test_any_declared_charset(charset):
    record = one(f"(;CA[{charset}]PB[Иван];B[aa])".encode(charset))
    assert (record.black, record.notes) == ("Иван", [])


def test_a_declared_charset_is_obeyed_where_the_bytes_are_also_utf_8():
    data = "(;CA[GB2312]PB[谢圣];B[aa])".encode("gb2312")
    assert data.decode("utf-8")
    assert (one(data).black, one(data).notes) == ("谢圣", [])


def test_a_name_cut_inside_a_character_spoils_nothing_else():
    record = one(b"(;CA[UTF-8]PB[%s]PW[%s];B[aa])" % ("古力".encode()[:-1], "常昊".encode()))
    assert (record.black[0], record.white, moves(record)) == ("古", "常昊", "BA19")
    assert record.notes == ["some bytes are not utf-8, and were replaced"]


def test_each_game_of_a_collection_has_its_own_charset():
    names = {"GB2312": "聂卫平", "UTF-8": "바둑판", "Shift_JIS": "代表", "Big5": "許皓鋐"}
    names |= {"ISO-8859-1": "José", "ISO-2022-JP": "井山", "KOI8-R": "Иван", None: "一力遼"}
    chance = random.Random(0)
    for _ in range(100):
        chosen = chance.choices(list(names), k=4)
        games = [
            f"(;PB[{names[charset]}]C[:) (;_;)]{f'CA[{charset}]' * bool(charset)};B[aa]"
            f"(;W[bb]C[{names[charset]}])(;W[cc]C[{names[charset]}]))".encode(charset or "utf-8")
            for charset in chosen
        ]
        records = parse_sgf(chance.choice([b"", b"\r\n"]).join(games))
        for record, charset in zip(records, chosen, strict=True):
            comments = [node["C"] for node in record.tree.children[0].children]
            assert [record.black, *comments] == [names[charset]] * 3
            assert (moves(record), record.notes) == ("BA19 WB18", [])


def test_a_note_on_the_charset_goes_to_its_own_game():
    data = "(;CA[UTF-8]PB[é])".encode() + "(;PB[聂卫平]PW[马晓春])".encode("gbk")
    first, second = parse_sgf(data)
    assert (first.black, first.notes, second.black) == ("é", [], "聂卫平")
    assert "there is no CA" in second.notes[0]


def test_white_space_in_text():
    assert one(b"(;C[a\tb\\\tc\r\nd\\\r\ne])").tree["C"] == "a b c\nde"


@pytest.mark.parametrize("komi", [150, 2.75, -3.75, 375, 50, 1e-7, 1e17])
def test_any_komi_is_read_back(komi):
    assert one(write_sgf(Board(9, komi))).komi == komi


@pytest.mark.parametrize("move", ["W[bb]KO[]", "KO[]W[bb]"])
def test_ko_forces_a_move(move):
    record = one(f"(;SZ[4:3]AB[ba][ab][bc]AW[ca][bb][db][cc];B[cb];{move};B[aa])")
    board = record.board()
    assert (board.rows(), board.captures) == (["XXO.", "XO.O", ".XO."], {"B": 1, "W": 1})
    assert "move 2 is marked KO" in record.notes[0]
    assert one(write_sgf(board)).board().rows() == board.rows()
    with pytest.raises(IllegalMove, match="move 3"):
        one(record.source.replace("B[aa]", "B[ba]")).board()


def test_forced_moves_end_as_in_sgfmill_and_can_be_undone():
    boards, chance = pytest.importorskip("sgfmill.boards"), random.Random(0)
    for _ in range(30):
        ours, theirs, seen = Board(4, strict=False), boards.Board(4), []
        for _ in range(40):
            colour, row, column = chance.choice("BW"), chance.randrange(4), chance.randrange(4)
            seen.append((ours.rows(), ours.captures, ours.forced, list(ours.chains)))
            ours.force(colour, (row, column))
            theirs.board[row][column] = None
            theirs.play(row, column, colour.lower())
            symbols = {"b": "X", "w": "O", None: "."}
            assert ours.rows() == ["".join(map(symbols.get, line)) for line in theirs.board]
        record = one(write_sgf(ours))
        replayed = replay(record)
        assert (replayed.boards == 1).sum() == sum("".join(s[0]).count("X") for s in seen)
        assert (replayed.finals == -1).sum() == len(ours.stones("W"))
        while seen:
            ours.undo()
            assert (ours.rows(), ours.captures, ours.forced, ours.chains) == seen.pop()


def test_setup_anywhere():
    record = one("(;SZ[3]AB[aa:bb];W[cc];AE[ab]AW[ba];B[ca])")
    assert record.board(0).rows() == ["XX.", "XX.", "..."]
    assert record.board().rows() == ["X.X", ".X.", "..O"]
    assert one("(;HA[2]AB[dp][pd];W[pp])").board(0).turn == "W"
    assert one("(;AB[dp]PL[W])").board().turn == "W"


def test_the_rule_set_decides():
    game = "SZ[4:3]AB[ba][ab][bc]AW[ca][bb][db][cc];B[cb];W[];B[];W[bb])"
    assert one(f"(;RU[japanese]{game}").board().captures == {"B": 1, "W": 1}
    with pytest.raises(IllegalMove, match=r"move 4.*superko"):
        one(f"(;{game}").board()
    # Ing's rules free a ko after a pass, and allow one round of a longer cycle.
    assert one(f"(;RU[GOE]{game}").board().move_count == 4
    assert one("(;RU[New Zealand])").rules == Rules("situational", suicide=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no SGF game"),
        ("(;SZ[52])", "1 to 25"),
        ("(;SZ[big])", "not a board size"),
        ("(;GM[2])", "another game"),
        ("(;B[D4])", r"B\[D4\] is not a move"),
        ("(;SZ[9]AB[zz])", "off the 9x9 board"),
        ("(;B[aa])(;B[a])", "game 2"),
        ("(;" + "AB[aa:ss]" * 1000 + ")", "more than 100,000"),
        ("(;" + ";AE[aa];B[]" * 3000 + ")", "more than 2,000 times"),
        ("(;" * 150_000, "nested"),
        ("(;(;)" + "(" * 150_000, "nested"),
    ],
    ids=lambda value: value[:12],
)
def test_unreadable(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_sgf(text)


def test_a_round_trip_loses_nothing():
    first, second = parse_sgf(RICH + "\n(;B[aa])")
    written = write_sgf([first, second])
    again = parse_sgf(written)
    assert again[0].tree.properties.pop("CA") == ["UTF-8"]
    assert [record.tree for record in again] == [first.tree, second.tree]
    assert first.tree != second.tree and len(list(first.tree.walk())) == 8
    assert (again[0].black, again[0].tree.properties["AP"]) == ("Å ] \\", [r"a\:b:1"])


def test_deep_variations():
    record = one("(;" + "(;B[]" * 5000 + ")(;W[])" * 5000 + ")")
    assert record.move_count == 5000 and one(write_sgf(record)).tree == record.tree


@pytest.mark.parametrize("ko", ["positional", "situational", "simple"])
def test_a_board_is_written(ko, random_game):
    board = random_game(1, (5, 4), ko=ko, suicide=True, komi=-3)
    board.setup(black=["A1"], white=["A2"], empty=["A3"], turn="W")
    root = tree_of(board)
    root["PB"] = "a]b\\"
    record = one(write_sgf(root))
    read = record.board()
    assert (record.black, record.notes) == ("a]b\\", [])
    for name in "position", "moves", "rules", "komi", "captures", "turn":
        assert getattr(read, name) == getattr(board, name)


def test_a_handicap_is_written():
    board = Board(9)
    board.handicap(3)
    record = one(write_sgf(board))
    assert (record.handicap, record.board().rows()) == (3, board.rows())


def test_the_scanner_and_the_tree_agree_on_damaged_files():
    chance, compared = random.Random(0), 0
    for _ in range(3000):
        text = list(RICH)
        for _ in range(chance.randint(1, 3)):
            text[chance.randrange(len(text))] = chance.choice(["", *"();[]\\BWa \n"])
        try:
            records = parse_sgf("".join(text))
        except InputError:
            continue
        assert [r.moves for r in parse_sgf(write_sgf(records))] == [r.moves for r in records]
        compared += 1
    assert compared > 1000


@pytest.mark.skipif(not GAMES.is_dir(), reason="needs Debian's goban-original-games")
def test_professional_games_end_as_in_sgfmill():
    sgf, sgf_moves = (pytest.importorskip(f"sgfmill.{name}") for name in ("sgf", "sgf_moves"))
    for path in sorted(GAMES.glob("Hon-4*")):
        theirs, plays = sgf_moves.get_setup_and_moves(sgf.Sgf_game.from_bytes(path.read_bytes()))
        for colour, point in plays:
            if point:
                theirs.play(*point, colour)
        rows = ["".join({"b": "X", "w": "O", None: "."}[c] for c in row) for row in theirs.board]
        assert read_sgf(path)[0].board().rows() == rows[::-1]
