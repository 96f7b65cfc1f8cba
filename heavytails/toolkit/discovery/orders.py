"""The search over orders: move one variable at a time to its best place."""

import numpy as np
import scipy

from ..._core.knowledge import Knowledge
from ..._core.support import Ints, progress
from ..._core.table import Table
from ..._numerics.parents import pruned_weights
from ..._numerics.scaling import standardise
from ...graphs.arborescence import cheapest_tree
from ...methods.direct import direct_order
from ...methods.ordered import obeying
from .families import Families, Family, Parents
from .independence import blurred, dependence
from .screening import Screen

NARROW = 100  # columns. Beyond that, DirectLiNGAM and curves are too slow.
_HUB = 12  # a variable with more children does not try them all as its parents
_EXTREME = 20  # typical sizes, at which a row is halved, so that it cannot make a candidate alone
_FALSE_LINK = 0.02  # the chance that a column of pure noise is linked
_SEARCH_SHARE = 0.6  # of the price of an edge, since even weak edges help to order
# The chance that one true line fails its test. Among m, each gets this over m², and not over m,
# since with heavy tails the statistic is too large more often than χ² says.
_FIT_LEVEL = 0.03
_FIT_DEGREE = 4  # finer polynomials reject true lines where the noise has a sharp edge
_TOLERANCE = 0.01  # nats: a smaller gain is rounding error
_MOST_SWEEPS = 8  # three are usual


def edge_price(table: Table) -> float:
    """Return the nats that a parent must gain: the BIC's price, or Bonferroni's if it is higher."""
    return max(np.log(table.n), scipy.special.chdtri(1, _FALSE_LINK / table.p)) / 2


class Search:
    """An order, in which each variable takes its best parents out of its earlier candidates."""

    def __init__(self, families: Families, knowledge: Knowledge, most: int) -> None:
        self.families, self.knowledge, self.screen = families, knowledge, Screen(families)
        self.p, self.most = families.table.p, min(most, families.table.n // 5)
        self.price = edge_price(families.table)
        self.narrow = self.p <= min(NARROW, families.table.n / 2)
        self.place = np.zeros(self.p)
        self.candidates = np.zeros((self.p, self.p), dtype=bool)  # row v marks those of v

    def run(self) -> "Search":
        """Start from DirectLiNGAM's order or, in a wide table, from a tree's, and improve it."""
        values, required = self.screen.values, self.knowledge.required
        self._climb(direct_order(values, required) if self.narrow else self._tree_order())
        parents, total = self.graph()
        fits = self.families.fits([(v, some) for v, some in enumerate(parents) if some])
        if self.narrow and 2 * sum(fit.model == "copula" for fit in fits) >= len(fits):
            # Gaussian data mislead DirectLiNGAM, and single moves cannot cross their plateaus.
            other = Search(self.families, self.knowledge, self.most)
            other._climb(self.screen.minimum_degree_order(2 * self.price))
            return other if other.graph()[1] > total else self
        return self

    def _climb(self, order: Ints) -> None:
        self.start(order)
        if self.improve(self.screened()):  # a new order can allow new parents
            self.improve(self.screened())

    def start(self, order: Ints) -> None:
        """Take an order, as far as knowledge allows it."""
        self.place[obeying(order, self.knowledge.required)] = np.arange(self.p)

    def resumed(self, families: Families) -> "Search":
        """Go on from the present order and candidates, with other models or more rows."""
        search = Search(families, self.knowledge, self.most)
        search.place, search.candidates = self.place.copy(), self.candidates.copy()
        return search

    def screened(self) -> list[Parents]:
        """Screen each variable's parents among all those before it."""
        allowed = self.place < self.place[:, None]
        if self.narrow:  # a robust regression on them all finds a weak parent behind a wild one
            damped = self.screen.values / (_EXTREME + np.abs(self.screen.values).max(axis=0))
            slopes = pruned_weights(standardise(damped), self.place.argsort())
            self.candidates |= slopes.T != 0
        return [
            self.screen.forward(v, allowed[v], self.most + 1, _SEARCH_SHARE * self.price)
            for v in progress(range(self.p), "Screening")
        ]

    def offer(self, offered: list[Parents]) -> None:
        """Give each variable more candidates, and make it theirs in turn."""
        for v, some in enumerate(offered):
            self.candidates[v, list(some)] = True
        hubs = self.candidates.sum(axis=0) > _HUB
        self.candidates |= self.candidates.T & ~hubs[:, None]

    def graph(self, share: float = _SEARCH_SHARE) -> tuple[list[Parents], float]:
        """Return every variable's parents at a share of the price, and their total net gain."""
        offers = [self._earlier(v) for v in range(self.p)]
        parents, nets = zip(*self.families.best(offers, share * self.price, self.most), strict=True)
        return list(parents), round(sum(nets), 2)

    def improve(self, offered: list[Parents]) -> bool:
        """Keep the candidates that are linked, sweep until no variable moves, and say if any did.

        A wrong order adds links, and hides only those that knowledge forbids in its direction.
        """
        self.offer(offered)
        linked = self.graph()[0]
        self.candidates &= self.knowledge.forbidden.T & ~self.knowledge.required
        self.offer(linked)
        for sweep in range(_MOST_SWEEPS):
            if not sum(self._move(v) for v in progress(range(self.p), "Ordering")):
                return sweep > 0
        return True

    def fits(self) -> bool:
        """Test that lines are the best models, and leave noise independent of earlier variables."""
        chosen = list(enumerate(self.graph()[0]))
        for (v, parents), fit in zip(chosen, self.families.fits(chosen), strict=True):
            if parents and (fit.model == "curve" or self.families.table.few_valued[v]):
                return False
        noises = [blurred(noise) for noise in self.families.noises(chosen, rounds=8)]
        bends = self.screen.bends() if self.p <= NARROW else [frozenset()] * self.p
        pairs = [(u, v) for v, us in chosen for u in us | bends[v] if self.place[u] < self.place[v]]
        limit = scipy.special.chdtri(_FIT_DEGREE**2, _FIT_LEVEL / max(len(pairs), 1) ** 2)
        return all(
            dependence(noises[v], self.screen.values[u], _FIT_DEGREE) < limit for u, v in pairs
        )

    def _earlier(self, v: int) -> Family:
        candidates = np.flatnonzero(self.candidates[v] & ~self.knowledge.forbidden[:, v])
        return v, frozenset(candidates[self.place[candidates] < self.place[v]].tolist())

    def _move(self, v: int) -> bool:
        """Try v just beyond each candidate, and leave it where the total gain is greatest."""
        place, required = self.place, self.knowledge.required
        affected = [v, *np.flatnonzero(self.candidates[:, v]).tolist()]
        near = place[self.candidates[v]]
        spots = np.array([place[v], *near + np.sign(near - place[v]) / 2])
        first, last = place[required[:, v]].max(initial=-1), place[required[v]].min(initial=self.p)
        spots, offers = spots.clip(first + 0.5, last - 0.5), []
        for spot in spots:
            place[v] = spot
            offers += [self._earlier(u) for u in affected]
        nets = [net for _, net in self.families.best(offers, _SEARCH_SHARE * self.price, self.most)]
        totals = np.reshape(nets, (len(spots), -1)).sum(axis=1)
        best = np.argmax(totals > totals.max() - _TOLERANCE)
        place[v] = spots[best]
        place[place.argsort()] = np.arange(self.p)
        return bool(best)

    def _tree_order(self) -> Ints:
        """Follow the best graph in which each has one parent, as a long path's evidence adds up."""
        self.offer([self.screen.forward(v, True, _HUB // 2, self.price) for v in range(self.p)])
        singles = [(v, frozenset([u])) for v, u in np.argwhere(self.candidates).tolist()]
        cost = np.full((self.p, self.p), np.nan)
        cost[self.candidates] = [-round(fit.gain, 2) for fit in self.families.fits(singles)]
        everyone = np.arange(self.p)
        return obeying(everyone, everyone[:, None] == cheapest_tree(cost))
