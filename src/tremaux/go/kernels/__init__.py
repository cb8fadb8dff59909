"""The rules once more, on arrays and compiled by Numba, for work on many games.

`Board` is the specification. The modules `replay` and `playouts` each have an `entry`, which takes
the address of its arguments; `tremaux.go.kernels.loading` loads them.
"""
