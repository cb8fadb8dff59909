"""Whole numbers as people type them, on the command line and on the web page."""

import re


def number(text: str) -> int:
    """Raises `ValueError` for anything else. A comma must come before three digits.

    >>> number("1,024"), number("2^10"), number("2**10 - 1")
    (1024, 1024, 1023)
    """
    text = "".join(text.split())
    if power := re.fullmatch(r"2(?:\^|\*\*)([0-9]{1,6})([-+][0-9]+)?", text):
        return (1 << int(power[1])) + int(power[2] or 0)
    return int(re.sub(r"(?<=[0-9]),(?=[0-9]{3}(,|$))", "", text))
