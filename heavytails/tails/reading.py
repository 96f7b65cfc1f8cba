"""What the two tail coefficients of a pair say about its graph: the rule of *Reading a pair*."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from .._core.dependence import design_effect
from .._core.support import Bools, Floats, Ints, Seed
from .._core.table import Table
from .chi import agresti_coull
from .gamma import extreme_weights

_CLEAR_LINK = 0.75  # halfway from independence to a cause
_SOME_LINK = 0.1  # from ½: four standard errors, for 130 rows
_LARGEST_SHORTFALL = 0.1  # of a coefficient that is read as 1, at twice the usual depth
# From 16k extreme rows to 2k, χ keeps its size under heavy tails, and falls to 8^(−1/2) of it under
# bounded noise. The line is drawn halfway, at 8^(−1/4).
_STEADY = 0.6


@dataclass(frozen=True, eq=False)
class Pair:
    """Two complete columns, and the score of each one's partner, with lags in its window."""

    table: Table
    partners: Floats
    tail: str
    lags: int
    blocks: Ints

    def weights(self, k: int) -> Floats:
        """Mark the k extreme rows of each column."""
        return extreme_weights(self.table.columns, min(k, self.table.n - 1), self.tail)

    def mean(self, values: Floats | Bools, k: int) -> Floats:
        """Average values[0] over the k extreme rows of x, and values[1] over those of y."""
        return np.average(values, axis=1, weights=self.weights(k)).round(12)

    def gamma(self, k: int, level: float) -> Floats:
        """Return Γ, the ends of its interval and the effective k, each from x to y and back."""
        mean = self.mean(self.partners, k)
        square = self.mean(self.partners**2, k)
        trials = k / np.apply_along_axis(design_effect, 1, self.weights(k), self.blocks)
        return np.round([mean, *agresti_coull(mean, square, trials, level), trials], 12)

    def chi(self, k: int) -> Floats:
        """Return χ from x to y and back, which differ with lags."""
        count = round(self.weights(k)[0].sum())
        return self.mean(extreme_weights(self.partners, count, "upper"), k)

    def p_value(self, k: int, draws: int, rng: Seed) -> float:
        """Test Γ(x → y) = Γ(y → x), by giving a random sign to each block's part of the gap."""
        weights = self.weights(k)
        rng = np.random.default_rng(rng)
        parts = weights * (self.partners - self.mean(self.partners, k).mean())
        sums = np.bincount(self.blocks, parts[0] - parts[1])
        # A block pulls the mean towards itself, which shrinks its part by its share of the weight.
        rest = 1 - np.bincount(self.blocks, weights.sum(axis=0)) / weights.sum()
        sizes = np.sort(np.abs(sums / rest.clip(1e-9))[sums != 0])  # sorting forgets the layout
        flipped = [np.sign(rng.random(len(sizes)) - 0.5) @ sizes for _ in range(draws)]
        return float(1 + np.sum(np.abs(flipped) >= abs(sums.sum()) - 1e-9)) / (1 + draws)


def read(pair: Pair, k: int, level: float, asymmetric: bool) -> tuple[str, str]:
    """Match the coefficients to a pattern, and give the reason. It uses ranks alone."""
    table = pair.table
    (estimate, low, high, _) = pair.gamma(k, level)
    if pair.tail != "both" and min(high) < 0.5:
        return "undecided", "A coefficient is below ½, as under a negative effect: try tail='both'."
    if max(low) <= 0.5 and max(high) < _CLEAR_LINK:
        if scipy.stats.spearmanr(*table.columns).pvalue > 0.05:
            return "no tail link", "When either is extreme, the other looks as it always does."
        return "undecided", "The ranks are correlated, but these extremes are too weakly linked."

    i = estimate.argmax()
    cause, effect = table.named([i, 1 - i])
    chi = pair.chi(2 * k)
    shortfall = 1 - pair.mean(pair.partners, 2 * k)
    if chi[i] <= _STEADY * pair.chi(16 * k)[i]:
        return "undecided", "Joint extremes are absent, or thin out as the threshold rises."
    # Noise that only lowers an effect makes its high values look like a cause. With both tails,
    # a side that shares nothing would pass for a variable's own extremes.
    if (asymmetric or pair.tail == "both") and not pair.lags:
        for side in ("upper", "lower"):
            gamma = replace(pair, tail=side).mean(pair.partners, min(4 * k, table.n // 2))[i]
            if abs(gamma - 0.5) < _SOME_LINK:
                return "undecided", f"The {side} tail of {cause} does not reach {effect}."

    allowance = 2 * k / table.n / chi[i]  # twice the shortfall of a cause with no confounder
    if asymmetric and shortfall[i] <= min(allowance, _LARGEST_SHORTFALL) < shortfall[1 - i]:
        return ("cause", "effect")[i], f"{cause} drives {effect}, or closely tracks what does."
    # Half of a variable's own extremes leave the other below its median, unless an edge lifts it.
    strays = pair.mean(pair.partners < 0.5, k)
    if min(low) > 0.5 and max(high) < 1 - 2 * allowance and all(strays >= (1 - chi) / 5):
        return "common cause", "Some extremes are shared, and each has its own: any edge is faint."
    if asymmetric:
        return "undecided", f"The asymmetry favours {cause} → {effect}, or an uneven common cause."
    return "undecided", "The data do not tell the two directions apart."
