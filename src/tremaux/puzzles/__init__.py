"""Puzzles that are solved with the engine. Read `subsets.py` first: it is the simplest."""
