"""SIMD lanes that keep depth-first order, for the questions that need it or need paths.

walk     the method, as Python that the compiler inlines. Read it first
kernel   the vector instructions that it calls
engine   from a task to the kernel's memory, and back
"""
