"""Steps 4 and 5, judge and close: which links have earned an arrow, and which only lean."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from ..._core.dependence import design_effect
from ..._core.support import Bools, Ints, nx, progress
from ..._core.table import MIN_ROWS
from ...graphs.equivalence import meek_rules
from .curves import designs, fit_curves
from .families import Families, Parents
from .independence import ACCEPT, REJECT, dependence, polynomials
from .scales import MOST_WAVES
from .screening import edge_price
from .search import Graph

FEWEST_ROWS = 200  # with fewer, the test of independence passes most wrong models
_LEAN = 2.0  # nats: e² ≈ 7 times as likely
_LINEAR, _CURVE = "a linear model fits this way only", "a curve fits this way only"
_HEAP = 0.15  # of the rows, at one value: more than rounding to a dozen values would give


@dataclass
class Link:
    """One row of the table of edges, with the numbers of the columns for their names."""

    source: int
    target: int
    kind: str
    weight: float
    lag: int
    leans: bool
    reason: str
    evidence: float
    model: str
    n_rows: int

    def show(self, reason: str) -> None:
        """Make it an arrow."""
        self.kind, self.leans, self.reason = "directed", False, reason


def judged(graph: Graph, forbidden: Bools, blocks: Ints | None) -> list[Link]:
    """Grade the links in a table's graph. If rows are dependent, `blocks` labels each of them."""
    links = {}
    for b, parents in enumerate(progress(graph.parents, "Judging links")):
        for a in parents:
            if link := _by_shape(graph, a, b, blocks):
                links[a, b] = link
                if forbidden[link.target, link.source]:
                    link.show("prior knowledge")
    _close(graph, links)
    return list(links.values())


def _by_shape(graph: Graph, a: int, b: int, blocks: Ints | None) -> Link | None:
    """Weigh a → b against b → a, and test the models. Return None if the link does not hold."""
    others = graph.parents[b] - {a}
    # Both ends get the same other parents, so that only the direction differs, if gaps allow.
    for given in (others | graph.parents[a], others, frozenset[int]()):
        seen = graph.families.observed([a, b, *given])
        if seen.table.n >= MIN_ROWS + len(given):
            break
    else:
        return None
    table, others = seen.table, others & given
    with_and_without = [(b, others | {a}), (b, others)]
    more, less = seen.fits(with_and_without)
    curved = more.model == "curve"
    rate, in_changes = (1.0, 0.0) if blocks is None else _among_alike_rows(seen, a, b, blocks)
    gains = [np.subtract(*seen.copulas(with_and_without)) / rate, in_changes]
    # A curve can gain from one wild row, or from rows that wander, so the ranks must agree.
    if (
        not curved
        or dependence(seen.column(a).polynomials, seen.column(b).polynomials) > ACCEPT * rate
    ):
        gains.append((more.gain - less.gain) / rate)
    if max(gains) < edge_price(table):
        return None

    n, gain = table.n / rate, seen.gain(a, b, given) / rate
    lead = gain - seen.gain(b, a, given) / rate
    # A heap of equal values fits no model as an effect, so it would always pass for the cause.
    heaped = seen.column(a).counts.max() > _HEAP * table.n and not graph.linear
    if heaped or table.few_valued[[a, b]].any():
        reason, lead = "a column has too many equal values to show a direction", 0.0
    # If both models are slightly wrong, their log ratio wanders by about the root of the gain.
    elif lead < _LEAN + np.sqrt(np.clip(gain, 0, n / 4)):
        reason = "both directions fit about equally well"
    elif n < FEWEST_ROWS:
        reason = "too few rows to test a model"
    elif graph.linear and seen.scale == "raw" and not curved:
        reason = _LINEAR
    else:  # A curve, or a scale that was chosen to fit, can mimic much. So every reverse must fail.
        own = seen.curve_scale
        fits = graph.linear or (own and _least_dependence(seen, a, b, others, own) < ACCEPT)
        reverse = (
            _least_dependence(seen, b, a, given, on) > REJECT for on in ("raw", "log", "normal")
        )
        reason = "no model fits one way and fails the other"
        if fits and all(reverse):
            reason = _LINEAR if graph.linear else _CURVE
    straight = not (curved or table.few_valued[b] or seen.nominal[a])
    weight = graph.weights[a, b] if straight and graph.weights[a, b] else np.nan
    source, target = graph.numbers[[a, b]]
    link = Link(
        source, target, "undirected", weight, 0, lead > _LEAN, reason, lead, more.model, table.n
    )
    if reason in (_LINEAR, _CURVE):
        link.show(reason)
    return link


def _least_dependence(families: Families, a: int, b: int, given: Parents, scale: str) -> float:
    """Return the least χ² of a against b's noise from a line, a curve, or a curve with a spread."""
    effect, *parents = (families.column(v, scale) for v in [b, a, *given])
    mean, spread, line = designs(dict.fromkeys(parents, MOST_WAVES))
    noises = fit_curves(effect.target, line, line)[:1] + fit_curves(effect.target, mean, spread)[:2]
    return min(dependence(polynomials(noise), parents[0].polynomials) for noise in noises)


def _among_alike_rows(families: Families, a: int, b: int, blocks: Ints) -> tuple[float, float]:
    """Return a link's design effect, and its gain in the changes from one row to the next."""
    x, y = pair = np.array([families.column(v).scores[0] for v in (a, b)])
    positions = families.table.positions
    rate = design_effect(x * (y - x * (x @ y)), blocks[positions])
    products = np.diff(pair[:, positions.argsort()]).prod(axis=0)
    # Half of a squared z, whose variance is higher by half since the changes overlap.
    return rate, products.sum() ** 2 / (3 * products @ products + 1e-30)


def _close(graph: Graph, links: dict[tuple[int, int], Link]) -> None:
    """Add the v-structures of a model that fits, and then the arrows that Meek's rules imply."""
    near, parents = nx.Graph(list(links)), graph.parents
    triples = [(a, b, c) for b in near for a, c in permutations(near[b], 2) if c not in near[a]]
    # Only a model that could have failed its test says which triples collide, and which do not.
    table = graph.families.table
    if graph.linear and table.n >= FEWEST_ROWS and not table.few_valued[list(near)].any():
        triples = [(a, b, c) for a, b, c in triples if {a, c} <= parents[b]]
        for a, b, c in triples:
            # The two parents must become dependent once their child is known.
            given = (parents[a] | parents[b] | parents[c] | {b}) - {a, c}
            seen = graph.families.observed([a, c, *given])
            testable = links[a, b].kind != "directed" and seen.table.n >= FEWEST_ROWS
            if testable and seen.gain(c, a, given) > edge_price(seen.table):
                links[a, b].show("a v-structure in a model that fits")
    arrows = {pair for pair, link in links.items() if link.kind == "directed"}
    implied = meek_rules(near, arrows, ambiguous=triples, knowledge=True) - arrows
    for pair in implied & links.keys():
        links[pair].show("it follows from other arrows")
