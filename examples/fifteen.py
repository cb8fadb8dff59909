"""The 15-puzzle has ten trillion states, so it is solved by IDA*, which keeps none of them.

tremaux run examples/fifteen.py 14,1,9,6,4,8,12,5,7,2,3,0,10,11,13,15 --cheapest --method idastar
"""

from tremaux import Problem, bits


def distance(a, b):
    return abs((a >> 2) - (b >> 2)) + abs((a & 3) - (b & 3))


class Fifteen(Problem):
    """The goal is 0, 1, ... 15, with 0 for the gap. A choice is the place that the gap moves to.

    A state has four bits for each place, the gap's place, and the sum of the tiles' distances from
    home. A step changes that sum by one tile's share, so it need not be worked out anew.

    >>> import tremaux
    >>> tiles = 1, 5, 2, 3, 4, 6, 10, 7, 8, 9, 0, 11, 12, 13, 14, 15
    >>> tremaux.cheapest(Fifteen(tiles), method="idastar").path
    (6, 5, 1, 0)
    """

    def __init__(self, tiles):
        self.tiles = tiles
        self.around = [sum(1 << b for b in range(16) if distance(a, b) == 1) for a in range(16)]

    def start(self):
        places = list(enumerate(self.tiles))
        board = sum(tile << 4 * place for place, tile in places)
        away = sum(distance(place, tile) for place, tile in places if tile)
        return board, self.tiles.index(0), away

    def candidates(self, state):
        return bits(self.around[state[1]])

    def step(self, state, place):
        board, gap, away = state
        tile = board >> 4 * place & 15
        away += distance(gap, tile) - distance(place, tile)
        return board ^ tile << 4 * place ^ tile << 4 * gap, place, away

    def is_solution(self, state):
        return state[2] == 0

    def heuristic(self, state):
        return state[2]
