r"""Step 2, score: how much its parents tell about a variable.

A *family* is a variable with a set of parents. Its *gain* estimates n times their mutual
information, in nats, as the best of three models:

- a Gaussian copula, :math:`-\tfrac n2 \log(1 - R^2)` for the normal scores;
- a line with noise e of any law, :math:`n (\hat h(Y) - \hat h(e))`;
- a curve, which also loses :math:`\sum \log \sigma` and a price for each parameter.

No change of a column's own scale changes a mutual information, so all these can be compared.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from heapq import nlargest
from typing import NamedTuple

import numpy as np

from ..._core.support import Floats
from ..._core.table import Table
from ..._numerics.entropy import Singles, total_entropy
from ..._numerics.regression import quick_fit
from .curves import curve_gain
from .independence import ACCEPT, dependence, polynomials
from .scales import Column

Parents = frozenset[int]
Family = tuple[int, Parents]

_BLOCK = 2**16  # rows regressed at a time, so that the work stays in the cache
_MOST_CURVES = 3  # in one family, since the time grows as the square
_SHAPE = 2.0  # nats that a line pays for the free shape of its noise, which also fits chance


class Fit(NamedTuple):
    """The gain of some parents, less a nat for each parameter beyond one each, and their model."""

    gain: float
    model: str
    parents: Parents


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
        while batch := new[: 1 + _BLOCK // self.table.n]:
            del new[: len(batch)]
            noises = self.noises(batch)
            models = map(
                self._best_model, batch, self.copulas(batch), noises, total_entropy(noises)
            )
            self._fits.update(zip(batch, models, strict=True))
        return [self._fits[family] for family in wanted]

    def gain(self, u: int, v: int, given: Parents) -> float:
        """Return what u adds to the gain of v's other parents."""
        more, less = self.fits([(v, given | {u}), (v, given)])
        return more.gain - less.gain

    def best(self, offers: list[Family], price: float, most: int) -> list[Fit]:
        """Choose parents out of each offer, and take their price off their gain.

        From no parents, each step adds one, drops one or takes all, whichever gains most. The
        offers take their steps side by side, so that their regressions are done together.
        """
        found, active = dict.fromkeys(offers, Fit(0.0, "copula", frozenset())), set(offers)
        while active:
            trials = [
                (offer, parents)
                for offer in active
                for parents in [offer[1], *(found[offer].parents ^ {u} for u in offer[1])]
                if 0 < len(parents) <= most
            ]
            fits, active = self.fits([(offer[0], parents) for offer, parents in trials]), set()
            for (offer, parents), fit in zip(trials, fits, strict=True):
                if (net := fit.gain - price * len(parents)) > found[offer].gain:
                    found[offer] = fit._replace(gain=net)
                    active.add(offer)
        return [found[offer] for offer in offers]

    def noises(self, families: list[Family], rounds: int = 1) -> Singles:
        """Return the residuals of each variable on its parents and a constant."""
        one = np.ones(self.table.n)
        designs = [
            [*(x for u in parents for x in self.column(u).regressors), one, self.column(v).target]
            for v, parents in families
        ]
        return quick_fit(self._stacked(designs), rounds).residuals

    def copulas(self, families: list[Family]) -> Floats:
        """Return −n/2 Σ log(1 − ρ²), over the canonical correlations of the normal scores."""
        x = self._stacked([[z for u in us for z in self.column(u).scores] for _, us in families])
        y = self._stacked([self.column(v).scores for v, _ in families])
        cross = x @ y.mT
        explained = cross.mT @ np.linalg.solve(x @ x.mT + 1e-9 * np.eye(x.shape[1]), cross)
        return -self.table.n / 2 * np.linalg.slogdet(np.eye(y.shape[1]) - explained).logabsdet

    def _best_model(self, family: Family, copula: float, noise: Singles, entropy: float) -> Fit:
        """Compare the models, given the copula's gain, and the line's noise with its entropy."""
        v, parents = family
        own, slopes = self.column(v), sum(len(self.column(u).regressors) for u in parents)
        gains = {"copula": copula - slopes * len(own.regressors)}
        if parents and not self.table.few_valued[v]:  # few values have no shape
            gains["line"] = own.entropy - entropy - slopes - _SHAPE
            if self.curve_scale and (bent := self._bent(parents, noise)):
                count = round(1.5 * self.table.n ** (1 / 3))
                waves = {self.column(u, self.curve_scale): count * (u in bent) for u in parents}
                gains["curve"] = curve_gain(self.column(v, self.curve_scale), waves)
        model = max(gains, key=gains.__getitem__)
        return Fit(gains[model] + len(parents), model, parents)

    def _bent(self, parents: Parents, noise: Singles) -> list[int]:
        """Return the few parents on which the line's noise depends, as only they need curves."""
        own = polynomials(noise)
        misfit = {u: dependence(own, self.column(u).polynomials) for u in parents}
        return [u for u in nlargest(_MOST_CURVES, misfit, misfit.__getitem__) if misfit[u] > ACCEPT]

    def _stacked(self, blocks: Sequence[Collection[Floats]]) -> Floats:
        """Stack lists of rows as matrices of one shape, with rows of zeros at their tops."""
        zeros, height = np.zeros(self.table.n), max(1, *map(len, blocks))
        return np.array([[*[zeros] * (height - len(rows)), *rows] for rows in blocks])
