"""Plain recursive functions, for `tremaux run examples/recursion.py:NAME`."""


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def subsets(items):
    """
    >>> list(subsets("ab"))
    ['', 'a', 'b', 'ab']
    """
    if not items:
        yield items
        return
    for rest in subsets(items[1:]):
        yield rest
        yield items[:1] + rest
