"""Count by joining half boards on their diagonals.

`tiles` cuts the work up and removes the symmetries, `kernel` counts a tile, and `job` runs them.
"""
