"""Fit every form of curve to one series, robustly, and score each by its probability.

Errors are relative, so the fit is to logarithms. A timing is either ordinary, with normal noise,
or an outlier, which is nearly always too slow. All forms are fitted at once, by Gauss-Newton steps
that reweight the timings. A score is Laplace's approximation to the form's evidence, so a term
that the data does not call for counts against it.
"""

import math

import numpy as np

from tremaux.growth.classes import GROWTHS, POWER, Floats
from tremaux.growth.curve import JUMP, LEADING, LOWER, OVERHEAD, SHAPE, Curve, Form, evaluate

MOST_STEPS = 24
ITERATIONS, ANNEALING = 30, 12
LEAST_NOISE = 0.02
"""No machine follows a formula more closely than this."""
SLOW_OUTLIERS, FAST_OUTLIERS, OUTLIER_SCALE = 0.07, 0.004, 0.9
ABSENT = -1e4
"""The log of a term that a form does not have."""

# Priors: a curve pays these penalties on its score for each extra term that it uses.
STEP_COST, RAMP_COST, LOWER_COST, POWER_COST = 1.0, 2.0, 3.0, 5.0
USUAL_JUMP, JUMP_SPREAD = math.log(1.5), 0.3
UNCACHED_SIZE, MEMORY_JUMP, MEMORY_SPREAD = 20_000, math.log(2.5), 0.6
"""From `UNCACHED_SIZE` on, data may leave several caches in turn. The step may then be higher, and
may go on rising up to the largest size.
"""
FAINT_COST = 15.0
"""The penalty for each factor of e by which the leading term is too small at the top size."""
RIVAL_COST = 100.0
"""The penalty for a large lower term, since caches bend a curve in the same way.

It is multiplied by the square of that term's share of the time at the top size.
"""
_SHAPE_SPREAD = {POWER: 2.0, "c^n": 15.0, "n!": 0.5}


def fit_all(sizes: Floats, times: Floats) -> list[Curve]:
    """Every form, the most probable first. `sizes` are distinct and sorted; `times` are above 0."""
    return fit_forms(_forms(sizes), sizes, times)


def fit_forms(costed: list[tuple[Form, float]], sizes: Floats, times: Floats) -> list[Curve]:
    forms, costs = zip(*costed, strict=True)
    columns = np.stack([form.columns(sizes) for form in forms])
    logs = np.log(times)
    parameters, means, spreads = _beginnings(list(forms), columns, logs)
    is_free = spreads > 0
    precision = np.divide(1, spreads**2, out=np.ones_like(spreads), where=is_free)
    weights, noise = np.ones((len(forms), len(sizes))), np.ones(len(forms))
    for iteration in range(ITERATIONS + 1):
        fitted, slopes = evaluate(columns, parameters)
        errors, slopes = logs - fitted, slopes * is_free[:, None, :]
        # Noise may shrink only slowly, or an early guess would write good timings off as outliers.
        floor = max(LEAST_NOISE, 0.5 * (LEAST_NOISE / 0.5) ** (iteration / ANNEALING))
        noise = np.maximum(_noise(errors, weights, is_free.sum(axis=1)), floor)
        weights, likelihood = ordinary(errors, noise[:, None])
        weighted = (slopes * (weights / noise[:, None] ** 2 + 1e-3)[..., None]).mT
        hessian = weighted @ slopes + precision[..., None] * np.eye(5)
        pull = (weighted @ errors[..., None])[..., 0] - precision * (parameters - means)
        if iteration < ITERATIONS:
            parameters = _moved(parameters, hessian, pull)
    scores = (
        -2 * np.log(likelihood).sum(axis=1)
        + (precision * (parameters - means) ** 2).sum(axis=1)
        + np.linalg.slogdet(hessian)[1]
        - np.log(precision).sum(axis=1)
        - FAINT_COST * np.log(np.clip(slopes[:, -1, LEADING] / 0.6, 1e-9, 1))
        + RIVAL_COST * slopes[:, -1, LOWER] ** 2
        + costs
    )
    covariances = np.linalg.inv(hessian) * is_free[:, None, :] * is_free[..., None]
    return [
        Curve(forms[i], parameters[i], covariances[i], float(noise[i]), float(scores[i]))
        for i in np.argsort(scores)
    ]


def ordinary(errors: Floats, noise: Floats | float) -> tuple[Floats, Floats]:
    """The chance that each error is no outlier's, and its likelihood."""
    normal = np.exp(-np.minimum((errors / noise) ** 2, 200) / 2) / (noise * math.sqrt(2 * math.pi))
    rate = np.where(errors > 0, SLOW_OUTLIERS, FAST_OUTLIERS)
    outlying = rate / OUTLIER_SCALE * np.exp(-np.minimum(np.abs(errors) / OUTLIER_SCALE, 200))
    return normal / (normal + outlying), normal + outlying


def _noise(errors: Floats, weights: Floats, parameters: Floats) -> Floats:
    freedom = np.maximum(weights.sum(axis=1) - parameters, 0) + 1
    return np.sqrt(((weights * errors**2).sum(axis=1) + 0.03**2) / freedom)  # type: ignore[no-any-return]


def _moved(parameters: Floats, hessian: Floats, pull: Floats) -> Floats:
    move = np.linalg.solve(hessian, pull[..., None])[..., 0]
    longest = np.abs(move[:, :SHAPE]).max(axis=1, keepdims=True)
    moved: Floats = parameters + move / np.maximum(longest, 1)
    moved[:, JUMP] = np.maximum(moved[:, JUMP], 0)
    return moved


def _forms(sizes: Floats) -> list[tuple[Form, float]]:
    """Each form, with what its extra terms cost it."""
    steps: list[tuple[tuple[float, float] | None, float]] = [(None, 0)]
    if len(sizes) >= 6:
        stride = math.ceil(len(sizes) / MOST_STEPS)
        edges = sizes[::stride].tolist()
        choice = 2 * math.log(len(edges) - 2)
        for width, cost in ((1, STEP_COST), (3, STEP_COST + RAMP_COST), (7, STEP_COST + RAMP_COST)):
            spans = zip(edges[1:], edges[1 + width :], strict=False)
            steps += [(span, cost + choice) for span in spans]
        late = [edge for edge in edges[len(edges) // 3 : -2] if edge >= UNCACHED_SIZE]
        steps += [((edge, float(sizes[-1])), STEP_COST + 2 * math.log(len(late))) for edge in late]
        steps = list(dict(steps).items())
    return [
        (
            Form(name, float(sizes[-1]), has_lower, step),
            cost + LOWER_COST * has_lower + POWER_COST * (name == POWER),
        )
        for name, growth in GROWTHS.items()
        for has_lower in ((False, True) if growth.lower and len(sizes) >= 5 else (False,))
        for step, cost in steps
    ]


def _beginnings(forms: list[Form], columns: Floats, logs: Floats) -> tuple[Floats, Floats, Floats]:
    """Where each parameter starts, and the mean and spread of its prior. Spread 0 fixes it."""
    means, spreads = np.zeros((2, len(forms), 5))
    half, least = len(logs) // 2, logs.min()
    for form, mean, spread in zip(forms, means, spreads, strict=True):
        mean[:SHAPE], spread[LEADING] = (logs[-1], ABSENT, ABSENT), 100
        if form.name != "1":
            mean[OVERHEAD], spread[OVERHEAD] = least - 1.5, 2.5
        if form.has_lower:
            mean[LOWER], spread[LOWER] = logs[-1] - 2, 2.5
        if form.step and form.step[0] >= UNCACHED_SIZE and form.step[1] == form.top:
            mean[JUMP], spread[JUMP] = MEMORY_JUMP, MEMORY_SPREAD
        elif form.step:
            mean[JUMP], spread[JUMP] = USUAL_JUMP, JUMP_SPREAD
        spread[SHAPE] = _SHAPE_SPREAD.get(form.name, 0.5 * form.is_loose)
        mean[SHAPE] = {POWER: 1.5, "c^n": max(logs[-1] - least, 5)}.get(form.name, 0)
    starts = means.copy()
    leading, _, shaped, stepped = np.moveaxis(columns[:, :, half:], 1, 0)
    rest = logs[half:] - leading - means[:, JUMP, None] * stepped
    i, j = np.triu_indices(rest.shape[1], 1)
    runs = np.maximum(shaped[:, j] - shaped[:, i], 1e-12)  # beside a huge size, others are equal
    slope = np.median((rest[:, j] - rest[:, i]) / runs, axis=1)
    starts[:, SHAPE] = np.where(spreads[:, SHAPE] > 1, np.maximum(slope, 0.05), 0)
    starts[:, LEADING] = np.median(rest - starts[:, SHAPE, None] * shaped, axis=1)
    return starts, means, spreads
