"""The Go view: an empty board or a record after `move` moves, then the user's own `moves`.

The `tool` says what a click on a point does. A group or a ladder is shown after `k` steps.
"""

from tremaux import go
from tremaux.errors import InputError
from tremaux.go.grid import COLUMNS
from tremaux.go.rules import REASONS
from tremaux.web.query import Answer, Query
from tremaux.web.views.go import records

MOST_MOVES = 5000


def answer(query: Query) -> Answer:
    tool = query.choice("tool", ["play", "group", "ladder", "score"])
    view = _View(query)
    view.play()
    board = view.board
    view.position["tool"] = tool
    view.shown |= {
        "columns": list(COLUMNS[: board.width]),
        "rows": [str(row) for row in range(board.height, 0, -1)],
        "stars": board.grid.stars,
        "stones": _stones(board),
        "last": board.moves[-1].point if board.move_count else None,
        "turn": board.turn,
        "captures": board.captures,
        "isOver": board.is_over,
        "ruleSets": list(go.RULE_SETS),
    }
    point = query.text("point")[:20]
    if tool == "score" or (tool == "play" and board.is_over):
        view.score()
    elif tool != "play" and point and board[point]:
        view.position["point"] = point
        (view.group if tool == "group" else view.ladder)(point)
    return {"position": view.position, **view.shown}


class _View:
    """Each method adds to the `position` and to what is `shown`."""

    def __init__(self, query: Query) -> None:
        self.query = query
        self.action = query.choice("do", ["", "play", "undo", "mark", "open"])
        self.position: dict[str, str] = {}
        self.shown: Answer = {}
        is_new = self.action == "open"
        sgf = records.uploaded(query.text("file")) if is_new else query.text("sgf")
        self.board = self._recorded(sgf) if sgf else self._empty()

    def _empty(self) -> go.Board:
        query = self.query
        size, rules = query.integer("size", 9, 2, 25), query.choice("rules", go.RULE_SETS)
        try:
            komi = float(query.text("komi", "7.5").replace(",", "."))
        except ValueError:
            raise InputError("komi must be a number") from None
        ko, suicide = go.RULE_SETS[rules]
        board = go.Board(size, komi, ko=ko, suicide=suicide)
        if handicap := query.integer("handicap", 0, 0, 9):
            board.handicap(handicap)
        self.position |= {"size": str(size), "rules": rules, "komi": f"{komi:g}"}
        self.position["handicap"] = str(handicap or "")
        return board

    def _recorded(self, sgf: str) -> go.Board:
        games = records.games(sgf)
        number = self.query.integer("game", 1, 1, len(games))
        record = games[number - 1]
        move, notes = self.query.integer("move", 0, 0, record.move_count), record.notes
        try:
            record.board(min(move + 1, record.move_count))
        except go.IllegalMove as illegal:
            move, notes = illegal.number - 1, [*notes, f"the record stops here: {illegal}"]
        board = record.board(move)
        board.strict = True
        self.position |= {"sgf": sgf, "game": str(number), "move": str(move)}
        self.shown["record"] = {
            "title": record.tree["GN"] if "GN" in record.tree else None,  # noqa: SIM401
            "black": record.black,
            "white": record.white,
            "result": record.result,
            "games": len(games),
            "length": record.move_count,
            "comment": records.comment(record, move),
            "notes": notes,
            "isStopped": notes != record.notes,
        }
        return board

    def play(self) -> None:
        board, moves = self.board, self.query.words("moves", MOST_MOVES)
        if self.action == "undo":
            del moves[-1:]
        for point in moves:
            board.play(board.turn, point[:20])
        if self.action == "play":
            if len(moves) == MOST_MOVES:
                raise InputError(f"a game on this page has at most {MOST_MOVES:,} moves")
            try:
                board.play(board.turn, self.query.text("click")[:20])
                moves.append(board.moves[-1].point)
            except go.IllegalMove as illegal:
                self.shown["refusal"] = f"{illegal.move.point}: {REASONS[illegal.reason]}"
        self.position["moves"] = ".".join(moves)

    def score(self) -> None:
        board, click = self.board, self.query.text("click")[:20]
        named = [point[:20] for point in self.query.words("dead", board.grid.area)]
        dead = set(go.score(board, named).dead)
        if self.action == "mark" and board[click]:
            dead ^= go.group(board, click).stones
        score = go.score(board, sorted(dead))
        self.position["dead"] = ".".join(score.dead)
        self.shown["score"] = {**vars(score), "winner": score.winner, "margin": abs(score.margin)}

    def group(self, point: str) -> None:
        searches = {method: list(go.visits(self.board, point, method)) for method in ("dfs", "bfs")}
        k = self._step(len(searches["dfs"]))
        self.shown["searches"] = {
            method: {
                "order": [visit.stone for visit in visits[:k]],
                "pending": visits[k - 1].pending if k else [visits[0].stone],
                "liberties": visits[k - 1].liberties if k else [],
                "most": max((len(visit.pending) for visit in visits[:k]), default=1),
            }
            for method, visits in searches.items()
        }

    def ladder(self, point: str) -> None:
        board, target = self.board, go.group(self.board, point)
        reading = go.ladder(board, point)
        line = reading.line[: self._step(len(reading.line))]
        board.strict = False  # the reading says who moves first
        for move in line:
            board.play(*move)
        self.shown["stones"] = _stones(board)
        self.shown["ladder"] = {
            "captured": reading.captured,
            "tried": reading.nodes,
            "colour": target.colour,
            "target": sorted(target.stones),
            "liberties": len(target.liberties),
            "numbers": {move.point: number for number, move in enumerate(line, 1)},
        }

    def _step(self, last: int) -> int:
        k = self.query.moved("k", 0, last)
        self.position["k"], self.shown["steps"] = str(k), last
        return k


def _stones(board: go.Board) -> dict[str, str]:
    return {point: colour for colour in "BW" for point in board.stones(colour)}
