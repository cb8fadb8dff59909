"""The Go view: an empty board or a record after `move` moves, then the user's own `moves`.

Read `answer` below first. `records.py` handles uploaded files.

The `tool` says what a click on a point does. A group or a ladder is shown after `k` steps.
"""

from tremaux import go
from tremaux.errors import InputError
from tremaux.go.grid import COLUMNS
from tremaux.go.rules import OPPONENT, REASONS
from tremaux.web.query import Answer, FieldError, Query
from tremaux.web.views.go import records

MOST_MOVES = 5000
NONE_DEAD = "none"
"""The value of `dead` once the user has lifted every mark. Empty means the record's own marks."""


def answer(query: Query) -> Answer:
    tool = query.choice("tool", ["play", "group", "ladder", "score"])
    view = _View(query)
    view.play()
    board = view.board
    view.position["tool"] = tool
    view.keep_marks()
    view.shown |= {
        "columns": list(COLUMNS[: board.width]),
        "rows": [str(row) for row in range(board.height, 0, -1)],
        "stars": board.grid.stars,
        "stones": _stones(board),
        "last": board.moves[-1].point if board.move_count else None,
        "turn": board.turn,
        "captures": board.captures,
        "isOver": board.is_over,
        "settings": {
            "size": f"{board.width}x{board.height}".removesuffix(f"x{board.width}"),
            "rules": board.rule_set or "",
            "komi": f"{board.komi:.12g}",
            "handicap": str(board.handicap_stones),
        },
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
        self.record: go.Record | None = None
        is_new = self.action == "open"
        sgf = records.uploaded(query.text("file")) if is_new else query.text("sgf")
        self.board = self._recorded(sgf) if sgf else self._empty()

    def _empty(self) -> go.Board:
        query = self.query
        size, rules = query.text("size", "9")[:20], query.choice("rules", go.RULE_SETS)
        go.Board(size)  # so that an error below is the komi's
        try:
            board = go.Board(size, float(query.text("komi", "7.5").replace(",", ".")), rules=rules)
        except ValueError:
            raise FieldError("komi", "komi must be a number") from None
        if handicap := query.integer("handicap", 0, 0, 9):
            board.handicap(handicap)
        self.position |= {"size": size, "rules": rules, "komi": f"{board.komi:.12g}"}
        self.position["handicap"] = str(handicap or "")
        return board

    def _recorded(self, sgf: str) -> go.Board:
        self.record, number = records.chosen(sgf, self.query)
        move = self.query.integer("move", 0, 0, self.record.move_count)
        board = self.record.board(move, force=True)
        board.strict = True
        self.position |= {"sgf": sgf, "game": str(number), "move": str(move)}
        self.shown["record"] = records.about(sgf, self.record, board, move)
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
                self.shown["notice"] = f"{illegal.move.point}: {REASONS[illegal.reason]}"
        self.position["moves"] = ".".join(moves)

    def keep_marks(self) -> None:
        """A mark of a dead stone lasts under every tool, for as long as the stone does."""
        named = self.query.words("dead", self.board.grid.area)
        standing = [point for point in named if point != NONE_DEAD and self.board[point[:20]]]
        self.position["dead"] = ".".join(standing) or NONE_DEAD * bool(named)

    def score(self) -> None:
        board, click = self.board, self.query.text("click")[:20]
        score = go.score(board, self._dead())
        if self.action == "mark" and board[click]:
            score = go.score(board, sorted(set(score.dead) ^ go.group(board, click).stones))
            self.position["dead"] = ".".join(score.dead) or NONE_DEAD
        self.shown["score"] = {
            **vars(score),
            "whiteInAll": round(score.black - score.margin, 9),
            "winner": score.winner,
            "margin": abs(score.margin),
        }

    def _dead(self) -> list[str]:
        if marks := self.position["dead"]:
            return [] if marks == NONE_DEAD else marks.split(".")
        if self.record and not set(self.position["moves"].split(".")) - {"", "pass"}:
            return self.record.dead(int(self.position["move"]))
        return []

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
        first = target.colour if len(target.liberties) == 1 else OPPONENT[target.colour]
        reading = go.ladder(board, point, first)
        in_turn = reading if first == board.turn else go.ladder(board, point, board.turn)
        line = reading.line[: self._step(len(reading.line))]
        board.strict = False  # the reading says who moves first
        for move in line:
            board.play(*move)
        self.shown["stones"] = _stones(board)
        self.shown["ladder"] = {
            "captured": reading.captured,
            "first": first,
            "capturedInTurn": in_turn.captured,
            "tried": reading.nodes,
            "colour": target.colour,
            "target": sorted(target.stones),
            "liberties": len(target.liberties),
            "numbers": {move.point: number for number, move in enumerate(line, 1)},
        }

    def _step(self, last: int) -> int:
        k = self.query.moved("k", last, "step")
        self.position["k"], self.shown["steps"] = str(k), last
        return k


def _stones(board: go.Board) -> dict[str, str]:
    return {point: colour for colour in "BW" for point in board.stones(colour)}
