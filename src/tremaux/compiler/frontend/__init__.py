"""What the compiler takes from Python: a function's source, its names, classes and data."""
