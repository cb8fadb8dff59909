"""One way in which time may depend on size."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tremaux.growth.classes import GROWTHS, POWER, Floats


@dataclass(frozen=True)
class Form:
    """Which terms a curve has."""

    name: str
    """A class, or `POWER`."""
    top: float
    """The largest size. Terms are scaled to 1 there, since n! and c^n overflow otherwise."""
    has_lower: bool = False
    step: tuple[float, float] | None = None
    """The sizes between which the time jumps."""
    is_loose: bool = False
    """Whether the exponent may stray from that of the class."""

    def columns(self, n: Floats) -> Floats:
        """What `evaluate` needs for each size, in four rows.

        They are the log of the leading term; the log of the lower term; what the fitted exponent or
        base multiplies; and how far through the cache step the size is, from 0 to 1.
        """
        growth, zeros = GROWTHS[self.name], np.zeros_like(n)
        lower = self._scaled(growth.lower, n) if growth.lower else zeros
        shaped = n / self.top - 1 if self.name == "c^n" else np.log(n / self.top)
        start, end = self.step or (1, 2)
        stepped = np.clip(np.log(n / start) / math.log(end / start), 0, 1) if self.step else zeros
        return np.stack([self._scaled(self.name, n), lower, shaped, stepped])

    def _scaled(self, name: str, n: Floats) -> Floats:
        log = GROWTHS[name].log
        return log(n) - log(np.array([self.top]))


def evaluate(columns: Floats, parameters: Floats) -> tuple[Floats, Floats]:
    """The log of the time at each size, and its derivative by each parameter.

    time = (leading term + lower term + overhead) x jump. The parameters are the logs of the three
    terms at the top size, the shape, and the log of the jump. Leading axes are for many curves.
    """
    leading, lower, shaped, stepped = np.moveaxis(columns, -2, 0)
    b, c, a, shape, jump = np.moveaxis(parameters, -1, 0)[..., None]
    terms = np.stack(np.broadcast_arrays(b + leading + shape * shaped, c + lower, a))
    largest = terms.max(axis=0)
    shares = np.exp(np.maximum(terms - largest, -100))
    total = shares.sum(axis=0)
    shares /= total
    slopes = np.stack([*shares, shares[0] * shaped, stepped], axis=-1)
    return largest + np.log(total) + jump * stepped, slopes


LEADING, LOWER, OVERHEAD, SHAPE, JUMP = range(5)


@dataclass(frozen=True, eq=False)
class Curve:
    """A form, fitted. Call it with sizes to get times."""

    form: Form
    parameters: Floats
    covariance: Floats
    noise: float
    """The standard deviation of the log of a timing around the curve, outliers aside."""
    score: float
    """Minus twice the log of its probability, but for a constant: the lower the better."""

    def __call__(self, sizes: ArrayLike) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(self.log_time(sizes)[0])

    def log_time(self, sizes: ArrayLike) -> tuple[Floats, Floats]:
        """The log of the time at each size, and the variance of that log."""
        logs, slopes = self._evaluated(sizes)
        return logs, np.einsum("ni,ij,nj->n", slopes, self.covariance, slopes)

    def share(self, term: int, sizes: ArrayLike) -> Floats:
        """The part of the time that is `LEADING`, `LOWER` or `OVERHEAD`."""
        return self._evaluated(sizes)[1][:, term]

    def _evaluated(self, sizes: ArrayLike) -> tuple[Floats, Floats]:
        return evaluate(self.form.columns(np.atleast_1d(sizes).astype(float)), self.parameters)

    def term(self, term: int) -> float:
        """The size of `LEADING`, `LOWER` or `OVERHEAD` at the top size, or the `JUMP`."""
        return math.exp(min(self.parameters[term], 700))

    @property
    def shape(self) -> float:
        """The c of c^n, the p of n^p, or the power of n that goes with n!."""
        shape = float(self.parameters[SHAPE])
        return math.exp(min(shape / self.form.top, 700)) if self.form.name == "c^n" else shape

    @property
    def label(self) -> str:
        return f"n^{self.shape:.2f}" if self.form.name == POWER else self.form.name
