"""Numbers for people to read."""

SECONDS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}
_LONGER = {"days": 86400.0, "years": 365.25 * 86400}


def duration(seconds: float) -> str:
    """
    >>> duration(0.00123), duration(7200)
    ('1.23 ms', '2 h')
    """
    units = {**SECONDS, **_LONGER}
    unit = next((u for u in reversed(units) if seconds >= 0.9995 * units[u]), "ns")
    return f"{seconds / units[unit]:.3g} {unit}"


def size(n: float) -> str:
    return f"{n:.3g}" if n >= 1e15 else f"{n:,.0f}" if n >= 100 else f"{n:.3g}"
