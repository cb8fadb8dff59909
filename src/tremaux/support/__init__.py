"""Small tools that know nothing of searching: files, messages, time limits and memory.

Most files stand alone. `deadline.py` and `store.py` are the ones to read first.
"""
