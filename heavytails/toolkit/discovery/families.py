r"""Step 2, score: how much its parents tell about a variable.

A *family* is a variable with a set of parents. Its *gain* estimates n times their mutual
information, in nats, as the best of three models:

- a Gaussian copula, :math:`-\tfrac n2 \log(1 - R^2)` for the normal scores;
- a line with noise e of any law, :math:`n (\hat h(Y) - \hat h(e))`;
- a curve, which also loses :math:`\sum \log \sigma` and a price for each parameter.

No change of a column's own scale changes a mutual information, so all these can be compared.
"""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from ..._core.support import Floats
from ..._core.table import Table
from ..._numerics.entropy import Singles, total_entropy
from ..._numerics.regression import robust_fit
from .curves import curve_gains
from .scales import Column

Parents = frozenset[int]
Family = tuple[int, Parents]

_BLOCK = 2**18  # numbers handled at a time, so that the work stays in the cache
_MOST_CURVES = 3  # in one family, since the time grows as the square
_SHAPE = 2.0  # nats that a line pays for the free shape of its noise, which also fits chance
_CEILING = 1e9  # squared size, at which a row's weight is halved to keep the equations precise


class Fit(NamedTuple):
    """The gain of a family, less a nat for each parameter beyond one a parent, and its model."""

    gain: float
    model: str


class Families:
    """The families of a table, each fitted once. The columns that they use have no gaps.

    Lines are on `scale`. Curves are on `curve_scale`, and are not tried if that is None.
    """

    def __init__(self, table: Table, scale: str, curve_scale: str | None = None) -> None:
        self.table, self.scale, self.curve_scale = table, scale, curve_scale
        self.nominal = nominal = table.nominal
        #: Returns a variable's `Column`, by default on the scale of the lines.
        self.column = cache(lambda v, on=scale: Column(table.columns[v], on, bool(nominal[v]), v))
        self._fits: dict[Family, Fit] = {}

    def of(self, table: Table) -> "Families":
        """Return the families of other rows, on the same scales."""
        return Families(table, self.scale, self.curve_scale)

    def observed(self, variables: Iterable[int]) -> "Families":
        """Return the families of the rows in which some variables all have values."""
        rows = ~np.isnan(self.table.columns[list(variables)]).any(axis=0)
        return self if rows.all() else self.of(self.table.take(rows=rows))

    def fits(self, wanted: list[Family]) -> list[Fit]:
        """Return the best model of each family, and fit together those that are new."""
        new = sorted(set(wanted).difference(self._fits), key=lambda family: len(family[1]))
        while new:
            size = 1 + _BLOCK // (self.table.n * (len(new[-1][1]) + 2))
            new, batch = new[:-size], new[-size:]
            entropies = total_entropy(self.noises(batch))
            fitted = zip(batch, self.copulas(batch), entropies, strict=True)
            self._fits |= {family: self._best_model(*family, *rest) for family, *rest in fitted}
        return [self._fits[family] for family in wanted]

    def gain(self, u: int, v: int, given: Parents) -> float:
        """Return what u adds to the gain of v's other parents."""
        more, less = self.fits([(v, given | {u}), (v, given)])
        return more.gain - less.gain

    def best(self, offers: list[Family], price: float, most: int) -> list[tuple[Parents, float]]:
        """Choose parents out of each offer, and return them with their gain less their price.

        From no parents, each step adds one, drops one or takes all, whichever gains most. The
        offers take their steps side by side, so that their regressions are done together.
        """
        found = dict.fromkeys(offers, (frozenset[int](), 0.0))
        active = set(offers)
        while active:
            trials = [
                (offer, parents)
                for offer in active
                for parents in [offer[1], *(found[offer][0] ^ {u} for u in offer[1])]
                if 0 < len(parents) <= most
            ]
            fits, active = self.fits([(offer[0], parents) for offer, parents in trials]), set()
            for (offer, parents), fit in zip(trials, fits, strict=True):
                if (net := fit.gain - price * len(parents)) > found[offer][1]:
                    found[offer] = parents, net
                    active.add(offer)
        return [found[offer] for offer in offers]

    def noises(self, families: list[Family], rounds: int = 2) -> Singles:
        """Return the residuals of each variable on its parents and a constant."""
        n = self.table.n
        design = _stacked([[self.column(u).regressors for u in us] for _, us in families], n, 2)
        design[:, -2], design[:, -1] = 1, [self.column(v).target for v, _ in families]
        sizes = np.einsum("fkn,fkn->fn", design, design)
        start = 1 / (1 + sizes / np.sqrt(n))  # damps the extreme rows
        return robust_fit(design, start, 1 / (1 + sizes / _CEILING), rounds).residuals

    def copulas(self, families: list[Family]) -> Floats:
        """Return −n/2 Σ log(1 − ρ²), over the canonical correlations of the normal scores."""
        n = self.table.n
        x = _stacked([[self.column(u).scores for u in parents] for _, parents in families], n)
        y = _stacked([[self.column(v).scores] for v, _ in families], n)
        cross = x @ y.mT
        explained = cross.mT @ np.linalg.solve(x @ x.mT + 1e-9 * np.eye(x.shape[1]), cross)
        return -n / 2 * np.linalg.slogdet(np.eye(y.shape[1]) - explained).logabsdet

    def _best_model(self, v: int, parents: Parents, copula: float, line_entropy: float) -> Fit:
        own, k = self.column(v), len(parents)
        slopes = sum(len(self.column(u).regressors) for u in parents)
        fits = [Fit(copula - slopes * len(own.regressors) + k, "copula")]
        if parents and not self.table.few_valued[v]:  # few values have no shape
            fits.append(Fit(own.entropy - line_entropy - slopes + k - _SHAPE, "line"))
            if self.curve_scale:
                fits += [Fit(gain + k, "curve") for gain in self._curves(v, parents)]
        return max(fits)

    def _curves(self, v: int, parents: Parents) -> list[float]:
        """Fit curves in the few parents that bend most on their own, and lines in the others."""
        bent = list(parents)
        if len(bent) > 1:
            alone = dict(zip(bent, self.fits([(v, frozenset([u])) for u in bent]), strict=True))
            bent = [u for u in sorted(bent, key=alone.__getitem__) if alone[u].model == "curve"]
        waves = dict.fromkeys(bent[-_MOST_CURVES:], round(1.5 * self.table.n ** (1 / 3)))
        terms = [(self.column(u, self.curve_scale), waves.get(u, 0)) for u in parents]
        return curve_gains(self.column(v, self.curve_scale), terms) if bent else []


def _stacked(blocks: list[list[Floats]], n: int, spare: int = 0) -> Floats:
    """Join each list of blocks into one matrix, and fill all up with zeros to one shape."""
    joined = [np.concatenate([np.empty((0, n)), *some]) for some in blocks]
    stack = np.zeros((len(joined), max(map(len, joined)) + spare, n))
    for matrix, rows in zip(stack, joined, strict=True):
        matrix[: len(rows)] = rows
    return stack
