"""Why something is not compiled."""


class Unsupported(Exception):
    """The code or its data is outside what compiles. `where` is the user's file and line."""

    def __init__(self, reason: str, where: str | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.where = where

    def __str__(self) -> str:
        return f"{self.where}: {self.reason}" if self.where else self.reason


class TooWide(Unsupported):
    """An integer does not fit the word that is being compiled for. A wider one may do."""


class Unproved(Unsupported):
    """The code is of a kind that compiles, but its classes or data could make the answer differ."""


class Doomed(Unsupported):
    """Every call ends in an error, which only the interpreter can raise."""
