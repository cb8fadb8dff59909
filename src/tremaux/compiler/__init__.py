"""Compile ordinary Python to machine code that gives CPython's answer, or gives up.

Hooks are translated from their syntax trees to LLVM IR, with every call inlined. Only
constructs that are known to agree with CPython are translated; anything else raises
`Unsupported`. Where a value could still differ at run time (an overflow, a bad index, a
`raise`) the code *doubts*: it stops, and the caller hands that node to the interpreter.

frontend/  reads functions, classes and data     library/  Python's built-ins, mostly in Python
types/     what is known of each value           lanes/    turns scalar code into SIMD code
lowering/  statements and expressions as IR      backend/  emits IR, and makes machine code of it
"""
