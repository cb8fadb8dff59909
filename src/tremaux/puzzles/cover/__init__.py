"""Exact cover, with secondary items, colours, multiplicities and costs.

Read `cover.py` first, and then `small.py`, the plainest of three ways to search. `choosing.py`
picks one of them.

>>> import tremaux
>>> cover = Cover({"A": [1, 4, 7], "B": [1, 4], "C": [4, 5, 7],
...                "D": [3, 5, 6], "E": [2, 3, 6, 7], "F": [2, 7]})
>>> cover.chosen(tremaux.first(cover.problem()))
['B', 'D', 'F']
"""

from tremaux.puzzles.cover.cover import Cover

__all__ = ["Cover"]
