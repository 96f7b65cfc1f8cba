"""Do the intervals for one variable's tail cover the truth, and are they no wider than need be?

All series are simulated, and have 5,000 rows.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import optimize, signal, stats

import heavytails as ht

from .targets import Figure

N = 5_000
WARM_UP = 500
GARCH = 0.15, 0.8  # the weights of the last square and of the last variance


def autoregression(memory: float, rng: Generator, count: int) -> np.ndarray:
    """Its tail index is that of its noise, 2."""
    return signal.lfilter([1], [1, -memory], rng.standard_t(2, (count, N + WARM_UP)))[:, WARM_UP:]


def garch(rng: Generator, count: int) -> np.ndarray:
    shocks = rng.standard_t(6, (N + WARM_UP, count)) * np.sqrt(4 / 6)
    variance = np.ones(count)
    for row in shocks:
        row *= np.sqrt(variance)
        variance = 1 - sum(GARCH) + GARCH[0] * row**2 + GARCH[1] * variance
    return shocks[WARM_UP:].T


def garch_index() -> float:
    """Solve Kesten's equation."""
    factors = GARCH[0] * stats.t(6).ppf((np.arange(10**4) + 0.5) / 10**4) ** 2 * 4 / 6 + GARCH[1]
    return optimize.brentq(lambda index: np.mean(factors ** (index / 2)) - 1, 1, 6)


def fading_shocks(memory: float, rng: Generator, count: int) -> np.ndarray:
    """Return uniform values whose extremal index is 1 − memory."""
    x = 1 / rng.exponential(size=(N, count))
    for t in range(1, N):
        x[t] = np.maximum(memory * x[t - 1], (1 - memory) * x[t])
    return np.exp(-1 / x.T)


def gaussian_memory(memory: float, rng: Generator, count: int) -> np.ndarray:
    """Return uniform values whose clusters thin out as the threshold rises."""
    z = signal.lfilter(
        [np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=(count, N + WARM_UP))
    )
    return stats.norm.cdf(z[:, WARM_UP:])


def rounded(x: np.ndarray) -> np.ndarray:
    """Round to half the interquartile range."""
    step = stats.iqr(x) / 2
    return np.round(x / step) * step


def coverage(name: str, fits: Iterable[Any], truth: float, goal: float) -> Figure:
    """Leave out the fits that give no interval. The bound is two standard errors below the goal."""
    low, high = np.array([fit.interval for fit in fits if not np.isnan(fit.interval[0])]).T
    slack = 2 * np.sqrt(goal * (1 - goal) / len(low))
    return Figure(f"{name}: coverage", np.mean((low <= truth) & (truth <= high)), goal - slack)


def shapes(count: int, rng: Generator, quick: bool) -> Iterator[Figure]:
    """Hill's target is the true index. That of the fit is the shape of all samples pooled.

    For a finite threshold, here the 95% quantile, has a shape of its own.
    """
    size, slack = (count, N), 1 / np.sqrt(count)
    # Each with its index, the least share that `hill` must answer, and the goals for coverage.
    cases = {
        "t(2)": (autoregression(0, rng, count), 2, 0.86, 0.95, 0.92),
        "AR(0.9)": (autoregression(0.9, rng, count), 2, 0.86, 0.95, 0.92),
        "GARCH": (garch(rng, count), garch_index(), 0.86, 0.95, 0.92),
        "t(3) + 20": (rng.standard_t(3, size) + 20, 3, 0.86, 0.95, 0.92),
        "Zipf counts": (rng.zipf(3, size), 2, 0.86, 0.95, 0.92),
    }
    if not quick:
        cases |= {
            "AR(0.5), rounded": (rounded(autoregression(0.5, rng, count)), 2, 0.86, 0.95, 0.92),
            "AR(0.98)": (autoregression(0.98, rng, count), 2, 0.35, 0.95, 0.92),
            "t(3) + 3": (rng.standard_t(3, size) + 3, 3, 0.86, 0.83, 0.92),
        }
    for name, (x, index, answers, hill_goal, gpd_goal) in cases.items():
        hills = list(map(ht.hill, x))
        yield Figure(f"hill, {name}: answers", answered(hills), answers - slack)
        yield coverage(f"hill, {name}", hills, index, hill_goal)
        u = np.quantile(x, 0.95)
        fits = [ht.fit_gpd(row, threshold=u) for row in x if np.sum(row > u) >= 20]
        yield coverage(f"fit_gpd, {name}", fits, pooled_shape(x, u), gpd_goal)
        rejects = np.mean([fit.p_value < 0.05 for fit in fits])
        yield Figure(f"fit_gpd, {name}: rejects", rejects, at_most=0.07 + slack / 2)
    for name, x, most in [
        ("Gaussian", rng.normal(size=size), 0.01),
        ("exponential", rng.exponential(size=size), 0.12),
    ]:
        yield Figure(f"hill, {name}: answers", answered(map(ht.hill, x)), at_most=most + slack / 2)


def answered(hills: Iterable[ht.HillEstimate]) -> float:
    return float(np.mean([not np.isnan(one.tail_index) for one in hills]))


def pooled_shape(x: np.ndarray, threshold: float) -> float:
    return ht.fit_gpd(x[x > np.median(x)], threshold=threshold).shape


def levels(count: int, rng: Generator, quick: bool) -> Iterator[Figure]:
    """With 100 excesses in 30 years, so that 333 are expected in the period of 100 years."""
    uniforms = {"independent": rng.random((count, N)), "θ = 0.5": fading_shocks(0.5, rng, count)}
    if not quick:
        uniforms["θ = 0.2"] = fading_shocks(0.8, rng, count)
        uniforms["Gaussian memory 0.8"] = gaussian_memory(0.8, rng, count)
    for name, uniform in uniforms.items():
        for shape in (0.1, 0.5):
            law = stats.genpareto(shape)
            fits = [ht.fit_gpd(x, threshold=np.quantile(x, 0.98)) for x in law.ppf(uniform)]
            found = [fit.return_level(100, per_year=N / 30) for fit in fits]
            yield coverage(f"return level, {name}, ξ = {shape}", found, law.isf(0.3 / N), 0.92)
        truth = (law.isf(0.001) + 1) / (1 - shape)
        yield coverage(
            f"shortfall, {name}", (fit.expected_shortfall(0.999) for fit in fits), truth, 0.92
        )
    for shape in (0.2,) if quick else (-0.1, 0.4):
        law = stats.genextreme(-shape)
        found = [ht.fit_gev(x).return_level(100) for x in law.rvs((count, 50), random_state=rng)]
        yield coverage(f"return level, 50 maxima, ξ = {shape}", found, law.isf(0.01), 0.92)


def block_bootstrap(x: np.ndarray, threshold: float, rng: Generator) -> float:
    """Return the width of a 95% interval for the shape, from moving blocks of 100 rows."""
    found = []
    for starts in rng.integers(N - 100, size=(60, N // 100)):
        y = x[starts[:, None] + np.arange(100)] - threshold
        found.append(ht.fit_gpd(y[y > 0], threshold=0).shape)
    return float(2 * 1.96 * np.std(found, ddof=1))


def widths(count: int, rng: Generator) -> Iterator[Figure]:
    """Compare the interval for the shape above the 95% quantile with a block bootstrap's."""
    draws: dict[str, Callable[..., np.ndarray]] = {
        "GARCH": garch,
        "AR(0.5)": partial(autoregression, 0.5),
        "AR(0.9)": partial(autoregression, 0.9),
    }
    for name, draw in draws.items():
        ratios = []
        for x in draw(rng, count):
            u = np.quantile(x, 0.95)
            ratios.append(np.ptp(ht.fit_gpd(x, threshold=u).interval) / block_bootstrap(x, u, rng))
        yield Figure(
            f"fit_gpd, {name}: width over a block bootstrap's",
            np.median(ratios),
            at_most=1.5 + 0.5 / np.sqrt(count),
        )


def indices(count: int, rng: Generator) -> Iterator[Figure]:
    for theta in (0.25, 0.5, 1):
        x = pd.DataFrame(fading_shocks(1 - theta, rng, count).T)
        for name, data in {"": x, ", 30% gaps": x.mask(rng.random(x.shape) < 0.3)}.items():
            mean = np.mean([ht.extremal_index(data[column]).estimate for column in data])
            yield Figure(
                f"extremal_index, θ = {theta}{name}: mean", mean, theta - 0.07, theta + 0.05
            )


def figures(quick: bool) -> Iterator[Figure]:
    rng = np.random.default_rng(0)
    yield from shapes(80 if quick else 200, rng, quick)
    yield from levels(60 if quick else 300, rng, quick)
    yield from widths(8 if quick else 30, rng)
    yield from indices(20 if quick else 100, rng)
