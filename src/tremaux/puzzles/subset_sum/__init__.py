"""Which of some numbers add up to a target? Every sum is exact.

Read `plain.py` first: it is the textbook search, which `meeting.py` speeds up. `solving.py` has the
questions, and `ledger.py` reads a file.

>>> Subsets([0.1, 0.7, 0.2], 0.3).first()
(0, 2)
>>> list(Subsets([5, 5, 5], 10).solutions())
[(0, 1), (0, 2), (1, 2)]
>>> Subsets(range(1, 101), 2525).count()
1731024005948725016633786324
"""

from tremaux.puzzles.subset_sum.ledger import Ledger, read
from tremaux.puzzles.subset_sum.matching import Matches, find_rival
from tremaux.puzzles.subset_sum.solving import Subsets

__all__ = ["Ledger", "Matches", "Subsets", "find_rival", "read"]
