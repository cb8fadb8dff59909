"""Time a function or a program. Read `schedule.py` first: it picks the sizes."""
