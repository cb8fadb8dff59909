"""Random problems, as source code, that wander to the edges of what a machine word holds."""

EDGES = [0, 1, 2, 3, 7, -1, -5, 31, 32, 63, 64, 2**30, 2**31, 2**32 - 1, 2**62, 2**63, 2**64 - 1]


def expression(chance, names, depth, risk):
    """`risk` is the chance of an operation that may raise, or of a huge constant."""
    if depth == 0 or chance.random() < 0.15:
        if chance.random() < 0.7:
            return chance.choice(names)
        return f"({chance.choice(EDGES if chance.random() < 4 * risk else EDGES[:7])})"
    a, b, c = (expression(chance, names, depth - 1, risk) for _ in range(3))
    if chance.random() < risk:
        forms = [
            "{a} // {b}",
            "{a} % {b}",
            "{a} >> {b}",
            "{a} << ({b} % 90 - 2)",
            "self.table[{a}]",
        ]
    else:
        forms = [
            *("{a} + {b}", "{a} - {b}", "{a} * {b}", "{a} & {b}", "{a} | {b}", "{a} ^ {b}"),
            *("~int({a})", "-{a}", "abs({a})", "{a} << ({b} & 31)", "{a} >> ({b} & 127)"),
            *("1 << ({a} & 63)", "{a} // ({b} | 1)", "{a} % ({b} | 1)", "{a} // 4", "{a} % 8"),
            *("{a}.bit_count()", "{a}.bit_length()", "min({a}, {b})", "max({a}, {b})"),
            *("{a} if {b} < {c} else {c}", "{a} == {b}", "{a} >= {b}", "{a} and {b}", "{a} or {b}"),
            *("self.table[{a} % 5 - 5]", "{a} & self.mask", "({a}, {b})[{c} & 1]", "{a} & -{a}"),
        ]
    return f"({chance.choice(forms).format(a=a, b=b, c=c)})"


FORMS = ["tuple", "path", "list", "tables"]

LOOPS = [
    "sum({inner} for i in range({a} & 3))",
    "any({inner} > {b} for i in self.table)",
    "all(i != {a} and {inner} for i in range(self.k & 7))",
    "next((i for i in bits({a} & 29) if {inner} & 1), -1)",
    "max([{inner} for i in range(3) if (i + {a}) & 1], default=4)",
    "sum(j & i for i in range({a} % 3) for j in range(i, {b} & 3) if {inner} != j)",
    "self.halvings({a} & 63, {b} & 7)",
    "len({{{a} & 3, {b} & 3, 1}})",
]


def source(chance, form, loops=True):
    """A class `Generated`. Its state is a "tuple" of integers, a "path", or changed in place: a
    "list" that grows, or "tables" of flags and of small numbers."""
    risk = chance.choice([0, 0, 0.03, 0.1])

    def some(*more, depth=3):
        names = ["x", "y", "self.k", "depth", *more]
        if loops and chance.random() < 0.25:
            a, b, inner = (expression(chance, names + own, 1, risk) for own in ([], [], ["i"] * 4))
            names += [f"({chance.choice(LOOPS).format(a=a, b=b, inner=inner)})"]
        return expression(chance, names, depth, risk)

    mask = (1 << chance.choice([8, 16, 31, 32, 63, 64, 70])) - 1
    trim = chance.choice(["", "& self.mask", "& self.mask", "% 1000"])
    candidates = chance.choice([f"bits({some()} & 13 | 2)", f"range({some()} % 3 - 1, 3)"])
    listed = chance.choice(["range(4)", "range(4)", "(0, 2, 3, 33)", "(2, 0, 1)"])
    if loops:
        candidates = chance.choice([candidates, f"[c for c in {listed} if {some('c')} & 3]"])
    tables = "depth, flags, grid = state\n        x, y = sum(grid[depth % 2]), flags.count(True)"
    change = f"""
        depth, flags, grid = state
        flags[(c * 7 + depth) % len(flags)] ^= True
        grid[c % 2][depth % 3] {{}}= {chance.choice(["c", "1", "c * 90", "depth - 3"])}"""
    head, hooks = {
        "tuple": (
            "depth, x, y = state",
            f"""
    def start(self): return 0, {chance.choice(EDGES[:9])}, 5
    def step(self, state, c):
        depth, x, y = state
        return depth + 1, {some("c")} {trim}, (y + {some("c")}) {trim}""",
        ),
        "path": ("depth, x, y = len(state), sum(state), state[-1] if state else 9", ""),
        "list": (
            "depth, x, y = len(state) - 2, state[-1], state[0]",
            f"""
    def start(self): return [3, 4]
    def step(self, state, c):
        depth, x, y = len(state) - 2, state[-1], state[0]
        state.append({some("c")} {trim})
        state[0] ^= c
        return state
    def undo(self, state, c):
        state[0] ^= c
        state.pop()""",
        ),
        "tables": (
            tables,
            f"""
    def start(self): return 0, [False] * {chance.choice([5, 40])}, [[0, 1, 2], [0, 0, 0]]
    def step(self, state, c):{change.format("+")}
        return depth + 1, flags, grid
    def undo(self, state, c):{change.format("-")}""",
        ),
    }[form]
    return f"""
class Generated(Problem):
    extend_solutions = {chance.random() < 0.3}
    def __init__(self):
        self.k, self.mask = {chance.choice(EDGES[:9])}, {mask}
        self.table = {chance.sample(EDGES[: chance.choice([9, 9, 17])], 5)}
    {hooks}
    def halvings(self, n, stop):
        steps = 0
        while n > 1:
            if n == stop:
                return -steps
            n, steps = n // 2 if n % 3 else n - 1, steps + 1
        return steps
    def candidates(self, state):
        {head}
        if depth >= 5:
            return []
        return {candidates}
    def reject(self, state):
        {head}
        return depth > 1 and {some(depth=2)} % 7 == 3
    def is_solution(self, state):
        {head}
        return depth >= 4 and {some(depth=2)} % 3 != 1
    def weight(self, state):
        {head}
        return (x + 3 * y) % 1009
    def cost(self, state):
        {head}
        return {some(depth=2)}
"""


CHANGES = [
    ("row[{i}] += {v}", "row[{i}] -= {v}"),
    ("row[{i}] ^= {v}", "row[{i}] ^= {v}"),
    ("flags[{i}] = not flags[{i}]", "flags[{i}] = not flags[{i}]"),
    ("flags[{i}] = True", "flags[{i}] = False"),
    ("trail.append({v})", "trail.pop()"),
    ("trail.insert(0, {v})", "del trail[0]"),
    ("row[{i}], row[0] = row[0], row[{i}]", "row[{i}], row[0] = row[0], row[{i}]"),
]
STRAYS = [
    "own[{i}] += 1",
    "own.reverse()",
    "row[{i}] += depth == 4 and own[1] == 3",
    "row[2] += 1; row[2] -= 1",
]


def with_effects(chance):
    """A class `Generated` that changes its state in place. Its `undo` may be slightly wrong.
    Its other hooks may write to the lists that all states share, or to the state's own."""

    def filled(*templates):
        place = chance.choice(["c", "depth % 3", "(c + depth) % 3", "1"])
        value = chance.choice(["c", "1", "depth + c", "c * 50"])
        return [template.format(i=place, v=value) for template in templates]

    steps, undos = zip(*(filled(*chance.choice(CHANGES)) for _ in range(3)), strict=True)
    undos = list(reversed(undos))
    if chance.random() < 0.3:
        undos[0] = f"if c or depth != {chance.randint(1, 4)}: {undos[0]}"
    head = "depth, row, flags, trail, own = s"

    def stray():
        effect = chance.choice(STRAYS).format(i=chance.choice(["depth % 3", "0"]))
        return effect if chance.random() < 0.3 else "pass"

    lines = "\n        ".join
    return f"""
class Generated(Problem):
    extend_solutions = {chance.random() < 0.3}
    def start(self): return 0, [1, 2, 3], [False] * 3, [0], [0, 0, 0]
    def step(self, s, c):
        {head}
        {lines(steps)}
        return depth + 1, row, flags, trail, [own[1], own[2], (own[0] + c) % 4]
    def undo(self, s, c):
        {head}
        {lines(undos)}
    def reject(self, s):
        {head}
        {stray()}
        return depth > 2 and (sum(row) + own[0]) % 7 == 3
    def is_solution(self, s):
        {head}
        {stray()}
        return depth >= 4 and (own[1] + trail[-1]) % 3 != 1
    def candidates(self, s):
        {head}
        {stray()}
        return range(2 + (flags[0] or own[2] > 1) if depth < 6 else 0)
    def cost(self, s):
        {head}
        return (row[0] + 2 * row[2] + sum(flags) + len(trail) + own[0]) % 9
"""


LOPSIDED = {
    "masks": ("bits(x >> 9 & x >> 3 & 0b1011011011 | 1 << x % 13)", "0, self.seed, 0"),
    "ranges": (
        "range(x % 7, x % 7 - 3 * (x % 4 + 2 * (s[0] < 3) + (x % 61 == 0) * 20), -3)",
        "0, self.seed, 0",
    ),
    "lists": ("[c for c in range(6) if x >> c + 4 & 1]", "0, self.seed, 0, [0, 0]"),
}


def lopsided(form):
    """A class `Generated`, each of whose instances is a random tree of some 20,000 nodes.

    Solutions lie at many depths, and many have the same cost.
    """
    candidates, root = LOPSIDED[form]
    has_list = form == "lists"
    return f"""
class Generated(Problem):
    extend_solutions = {form != "masks"}
    def __init__(self, seed, rarity):
        self.seed, self.rarity = seed % 1000 + 1, rarity
    def start(self): return {root}
    def step(self, s, c):
        x = ((s[1] ^ s[1] >> 7) % 65521 * 1021 + (c + 99) * 7919 + s[0]) % 1000003
        {"s[3][c & 1] += c" * has_list}
        return s[0] + 1, x, s[2] + (x >> 5 & 1){", s[3]" * has_list}
    {"def undo(self, s, c): s[3][c & 1] -= c" * has_list}
    def candidates(self, s):
        x = s[1] | 0xFF0 * (s[0] < 2)
        if s[0] >= {7 if has_list else 10}:
            return {"range(0)" if form == "ranges" else "[]"}
        return {candidates}
    def is_solution(self, s):
        return s[0] > 3 and (s[1]{" + s[3][0]" * has_list}) % self.rarity == 1
    def cost(self, s): return s[2] + 7 - s[0] // 2
    def bound(self, s): return s[2] + 2 if s[0] > 1 else 0
"""
