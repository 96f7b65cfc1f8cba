"""The search over orders: move one variable at a time to its best place."""

import numpy as np
import scipy

from ..._core.ancestry import adjacency
from ..._core.knowledge import Knowledge
from ..._core.support import Bools, Ints, progress
from ..._numerics.parents import pruned_weights
from ..._numerics.scaling import standardise
from ...graphs.arborescence import cheapest_tree
from ...methods.direct import direct_order
from ...methods.ordered import obeying
from .families import Families, Family, Fit
from .independence import blurred, dependence, polynomials
from .screening import Screen

NARROW = 100  # columns. Beyond that, DirectLiNGAM and curves are too slow.
_HUB = 12  # a variable with more children does not try them all as its parents
_EXTREME = 20  # typical sizes, at which a row is halved, so that it cannot make a candidate alone
_SEARCH_SHARE = 0.6  # of the price of an edge, since even weak edges help to order
# The chance that one true line fails its test. Among m, each gets this over m², and not over m,
# since with heavy tails the statistic is too large more often than χ² says.
_FIT_LEVEL = 0.03
_FIT_DEGREE = 4  # finer polynomials reject true lines where the noise has a sharp edge
_TOLERANCE = 0.01  # nats: a smaller gain is rounding error
_MOST_SWEEPS = 8  # three are usual


class Search(Screen):
    """An order, in which each variable takes its best parents out of its earlier candidates."""

    def __init__(self, families: Families, knowledge: Knowledge, most: int) -> None:
        super().__init__(families)
        self.knowledge, self.most = knowledge, min(most, self.n // 5)
        self.narrow = self.p <= min(NARROW, self.n / 2)
        self.place = np.zeros(self.p)
        self.candidates = np.zeros((self.p, self.p), dtype=bool)  # row v marks those of v

    def run(self) -> "Search":
        """Start from DirectLiNGAM's order or, in a wide table, from a tree's, and improve it."""
        if not self.narrow:
            self._climb(self._tree_order())
            return self
        total = self._climb(direct_order(self.values, self.knowledge.required))
        models = [fit.model for fit in self.graph() if fit.parents]
        if 2 * models.count("copula") < len(models):
            return self
        # Gaussian data mislead DirectLiNGAM, and single moves cannot cross their plateaus.
        other = Search(self.families, self.knowledge, self.most)
        return other if other._climb(self.minimum_degree_order()) > total + _TOLERANCE else self

    def _climb(self, order: Ints) -> float:
        """Improve an order, and return its total net gain."""
        self.start(order)
        if self.improve(self.screened()):  # a new order can allow new parents
            self.improve(self.screened())
        return sum(fit.gain for fit in self.graph())

    def start(self, order: Ints) -> "Search":
        """Take an order, as far as knowledge allows it."""
        self.place[obeying(order, self.knowledge.required)] = np.arange(self.p)
        return self

    def resumed(self, families: Families) -> "Search":
        """Go on from the present order and candidates, with other models or more rows."""
        search = Search(families, self.knowledge, self.most)
        search.place, search.candidates = self.place.copy(), self.candidates.copy()
        return search

    def screened(self) -> list[Bools]:
        """Screen each variable's parents among all those before it."""
        if self.narrow:  # a robust regression on them all finds a weak parent behind a wild one
            damped = self.values / (_EXTREME + np.abs(self.values).max(axis=0))
            self.candidates |= pruned_weights(standardise(damped), self.place.argsort()).T != 0
        return [
            self.forward(v, self.place < self.place[v], self.most + 1, _SEARCH_SHARE * self.price)
            for v in progress(range(self.p), "Screening")
        ]

    def offer(self, offered: Bools | list[Bools]) -> None:
        """Give each variable more candidates, and make it theirs in turn."""
        self.candidates |= offered
        hubs = self.candidates.sum(axis=0) > _HUB
        self.candidates |= self.candidates.T & ~hubs[:, None]

    def graph(self, share: float = _SEARCH_SHARE) -> list[Fit]:
        """Choose every variable's parents, at a share of the price."""
        return self.families.best(
            [*map(self._earlier, range(self.p))], share * self.price, self.most
        )

    def linked(self, graph: list[Fit]) -> Bools:
        """Return a graph as a matrix, whose row is the effect."""
        return adjacency(
            range(self.p), [(v, u) for v, fit in enumerate(graph) for u in fit.parents]
        )

    def improve(self, offered: Bools | list[Bools]) -> bool:
        """Keep the candidates that are linked, sweep until no variable moves, and say if any did.

        A wrong order adds links, and hides only those that knowledge forbids in its direction.
        """
        self.offer(offered)
        linked = self.linked(self.graph())
        self.candidates &= self.knowledge.forbidden.T & ~self.knowledge.required
        self.offer(linked)
        for sweep in range(_MOST_SWEEPS):
            if not sum(self._move(v) for v in progress(range(self.p), "Ordering")):
                return sweep > 0
        return True

    def fits(self) -> bool:
        """Test that lines are the best models, and leave noise independent of earlier variables."""
        graph = self.graph()
        chosen = [(v, fit.parents) for v, fit in enumerate(graph)]
        linked = self.linked(graph)
        if (
            any(fit.model == "curve" for fit in graph)
            or linked[self.families.table.few_valued].any()
        ):
            return False
        noises = [polynomials(blurred(noise)) for noise in self.families.noises(chosen, rounds=4)]
        suspects = linked | (self.p <= NARROW and self.bends())
        pairs = np.argwhere(suspects & (self.place < self.place[:, None]))
        limit = scipy.special.chdtri(_FIT_DEGREE**2, _FIT_LEVEL / max(len(pairs), 1) ** 2)
        return all(
            dependence(noises[v][:_FIT_DEGREE], self.columns[u].polynomials[:_FIT_DEGREE]) < limit
            for v, u in pairs
        )

    def _earlier(self, v: int) -> Family:
        """Return a variable with those of its candidates that may be its parents."""
        allowed = self.candidates[v] & ~self.knowledge.forbidden[:, v]
        return v, frozenset(np.flatnonzero(allowed & (self.place < self.place[v])).tolist())

    def _move(self, v: int) -> bool:
        """Try v just beyond each candidate, and leave it where the total gain is greatest."""
        place, required = self.place, self.knowledge.required
        affected = [v, *np.flatnonzero(self.candidates[:, v]).tolist()]
        near = place[self.candidates[v]]
        spots = np.array([place[v], *near + np.sign(near - place[v]) / 2])
        first, last = place[required[:, v]].max(initial=-1), place[required[v]].min(initial=self.p)
        spots, offers = spots.clip(first + 0.5, last - 0.5), list[Family]()
        for spot in spots:
            place[v] = spot
            offers += map(self._earlier, affected)
        fits = self.families.best(offers, _SEARCH_SHARE * self.price, self.most)
        totals = np.reshape([fit.gain for fit in fits], (len(spots), -1)).sum(axis=1)
        best = np.argmax(totals > totals.max() - _TOLERANCE)
        place[v] = spots[best]
        place[place.argsort()] = np.arange(self.p)
        return bool(best)

    def _tree_order(self) -> Ints:
        """Follow the best graph in which each has one parent, as a long path's evidence adds up."""
        everyone = np.arange(self.p)
        self.offer([self.forward(v, everyone != v, _HUB // 2, self.price) for v in range(self.p)])
        singles = [(v, frozenset([u])) for v, u in np.argwhere(self.candidates).tolist()]
        cost = np.full((self.p, self.p), np.nan)
        cost[self.candidates] = [-round(fit.gain, 2) for fit in self.families.fits(singles)]
        return obeying(everyone, everyone[:, None] == cheapest_tree(cost))
