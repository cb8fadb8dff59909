"""The innermost loops over sequences. Their indices are in range, so they go unchecked."""

# mypy: allow-any-generics, no-warn-return-any
from typing import Any

IS_UNCHECKED = True


def equal(a: Any, b: Any) -> bool:
    if len(a) != len(b):
        return False
    for i in range(len(a)):  # noqa: SIM110
        if a[i] != b[i]:
            return False
    return True


def is_at(string: str, part: str, at: int) -> bool:
    """Whether `part` starts at `at`, where there is room for it."""
    for i in range(len(part)):  # noqa: SIM110
        if ord(string[at + i]) != ord(part[i]):
            return False
    return True
