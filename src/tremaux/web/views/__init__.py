"""One module for each view, with a function `answer(query)`. Read `hanoi.py` first."""
