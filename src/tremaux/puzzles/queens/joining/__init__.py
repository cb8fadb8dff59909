"""Count the solutions without visiting any, by matching north halves of the board with south ones.

Read `tiles` first: it cuts the work up and removes the symmetries. `kernel` builds the halves of
one tile, with the bits that `diagonals` gives and the tools of `lists`. `pairs` counts those that
fit together. `job` runs every tile, and `sampling` only a few, for an estimate.
"""
