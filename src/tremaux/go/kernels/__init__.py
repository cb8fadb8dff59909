"""The rules once more, on arrays and as kernels, for work on many games.

`tremaux.go.Board` is the specification. Read `board` first; `replay` and `playouts` use it.
"""
