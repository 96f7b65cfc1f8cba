"""The PC algorithm, in the form whose answer does not depend on the order of the columns."""

from collections.abc import Callable
from functools import cache, partial
from itertools import combinations
from numbers import Real

import numpy as np

from .._core.ancestry import adjacency, ancestry
from .._core.context import adjusted
from .._core.knowledge import Before, Forbid, Knowledge, Tiers, check_knowledge
from .._core.numbers import as_frame
from .._core.options import check_choice, check_count, check_level, listed
from .._core.result import Result, edge_table
from .._core.support import Bools, Name
from .._core.table import Data, Table, check_table
from ..graphs.equivalence import meek_rules
from ..independence.fisher import FisherZ
from .pc_batches import Separations, batched_separations, rounds

Triple = tuple[int, int, int]
Independent = Callable[[int, int, tuple[int, ...]], bool]
UserTest = Callable[[Name, Name, list[Name]], float]


def pc_search(found: Callable[[Bools, Bools], Separations], adjacent: Bools) -> dict[Triple, int]:
    """Thin `adjacent` out to the skeleton, and return the vote on each a — b — c being a collider.

    ``found(adjacent, tested)`` yields the `separations` by sets of 0, 1, 2, ... neighbours. The
    vote is the number of sets that separate a from c and lack b, less those that hold b.
    """
    for batch in found(adjacent, adjacent):
        x, y, *_ = batch.T
        adjacent[x, y] = adjacent[y, x] = False
    near = [set(np.flatnonzero(row).tolist()) for row in adjacent]
    votes, ends = dict[Triple, int](), np.zeros_like(adjacent)
    for b, neighbours in enumerate(near):
        for a, c in combinations(sorted(neighbours), 2):
            if c not in near[a]:
                votes[a, b, c], ends[a, c] = 0, True
    for batch in found(adjacent, ends | ends.T):
        for a, c, *given in batch.tolist():
            for b in near[a] & near[c]:
                votes[(a, b, c) if a < c else (c, b, a)] += -1 if b in given else 1
    return votes


def separations(independent: Independent, adjacent: Bools, tested: Bools, size: int) -> Separations:
    """Yield (x, y, *S), where S is `size` neighbours of x that separate a pair still `tested`."""
    for x, y in np.argwhere(tested).tolist():
        for given in combinations(np.flatnonzero(adjacent[x]).tolist(), size):
            if tested[x, y] and y not in given and independent(x, y, given):
                yield np.array([[x, y, *given]])


def pc(
    data: Data,
    *,
    alpha: float = 0.01,
    test: str | UserTest = "fisher",
    max_given: int | None = None,
    before: Before = None,
    tiers: Tiers = None,
    forbid: Forbid = None,
) -> Result:
    r"""Estimate the Markov equivalence class from tests of conditional independence.

    An edge goes if some neighbours of one end separate it from the other. Then a — b — c, with a
    and c not adjacent, becomes a → b ← c if most of the sets that separate a from c lack b, and
    Meek's rules do the rest. This is pcalg's ``pc(..., maj.rule=TRUE, solve.confl=TRUE)``. It
    assumes faithfulness, no cycle and no hidden common cause.

    Parameters
    ----------
    data : DataFrame or 2-D array
        One row per observation, and more rows than columns. Each test uses the rows that have its
        variables. Your own test needs only the names: ``pandas.DataFrame(columns=names)``.
    alpha : float
        The level of each test. A lower level tends to give fewer edges.
    test : "fisher", "rank" or callable
        "fisher" refers :math:`\sqrt{n - |S| - 3}\,\operatorname{artanh} r` to a standard normal,
        where r is the partial correlation given S. "rank" starts from :math:`2\sin(\pi\rho/6)`
        for Spearman's :math:`\rho`, which suits monotone transforms of Gaussian data. Neither is
        exact for linear models with heavy tails. A callable ``test(x, y, given)`` gets two column
        names and a list of names, and returns a p-value, or True for independence.
    max_given : int, optional
        The largest set to condition on. An edge that only a larger set would remove then stays.
        A graph too dense for 10 million tests (1 million with gaps or your own test) is refused.
    before, tiers, forbid : lists, optional
        Prior knowledge, as in `direct_lingam`. It overrules the tests. A pair that is forbidden
        both ways has no edge, and an edge that is forbidden one way points the other.

    Returns
    -------
    Result
        Edges without weights, and no order. A "bidirected" edge marks a conflict: the tests
        point it both ways. ``details["ambiguous"]`` lists the triples with a tied vote.

    Examples
    --------
    >>> import heavytails as ht, scipy
    >>> weights = {("rain", "river"): 0.8, ("snow", "river"): 0.6, ("river", "lake"): 0.5}
    >>> ht.pc(ht.LinearSEM(weights, noise=scipy.stats.norm()).sample(1_000, rng=0))
    PC (alpha=0.01, test='fisher')
    Order: left open
    Edges: 3
      rain → river
      river → lake
      snow → river
    """
    alpha = check_level("alpha", alpha)
    settings = {"alpha": alpha, "test": "own" if callable(test) else test}
    if callable(test):
        names = data.names if isinstance(data, Table) else tuple(as_frame(data).columns)
        independent, counts, batched = _own_test(test, names, alpha), {}, False
    else:
        check_choice("test", test, ["fisher", "rank"])
        table = adjusted(check_table(data, regresses=True, by_rank=test == "rank", gaps=True))
        independent = FisherZ(table, alpha, ranks=test == "rank")
        names, counts, batched = table.names, table.counts, not table.has_gaps
    knowledge = check_knowledge(names, before=before, tiers=tiers, forbid=forbid)

    adjacent = ~(knowledge.forbidden & knowledge.forbidden.T | np.eye(len(names), dtype=bool))
    largest = len(names) - 2
    if max_given is not None:
        settings["max_given"] = check_count("max_given", max_given, 0)
        largest = min(largest, max_given)
    finder: Callable[..., Separations] = batched_separations if batched else separations
    limit = 10_000_000 if batched else 1_000_000
    found = partial(rounds, partial(finder, independent), names, largest, limit)
    votes = pc_search(found, adjacent)
    heads, tied = _arrowheads(adjacent, votes, knowledge)

    arrows, conflicts = heads & ~heads.T, heads & heads.T
    notes = []
    if conflicts.any():
        notes.append(
            "An edge ↔ is a conflict: the tests point it both ways. "
            "A wrong test or a hidden common cause can do that."
        )
    if ancestry(arrows).trace():
        notes.append("The arrows form a cycle, so no DAG agrees with all the tests.")
    if getattr(independent, "met_singular", False):
        notes.append(
            "Some variables are too closely correlated for a test, as one huge value can make "
            "them. Their edges were kept, and may be spurious."
        )
    ends = [(sorted([names[a], names[c]], key=str), names[b]) for a, b, c in tied]
    return Result(
        **counts,
        edges=edge_table(
            names, arrows, undirected=adjacent & ~heads & ~heads.T, bidirected=conflicts
        ),
        variables=names,
        method="PC",
        settings=settings,
        notes=tuple(notes),
        details={"ambiguous": sorted([(a, b, c) for (a, c), b in ends], key=str)},
    )


def _arrowheads(
    adjacent: Bools, votes: dict[Triple, int], knowledge: Knowledge
) -> tuple[Bools, list[Triple]]:
    """Mark [i, j] where an edge has a head at j, and list the triples that stay ambiguous."""
    forbidden, known, tied = knowledge.forbidden, adjacent & knowledge.forbidden.T, []
    arrows = [(a, b) for a, b in np.argwhere(known)]
    for (a, b, c), vote in votes.items():
        if vote > 0 and not (forbidden[a, b] or forbidden[c, b]):
            arrows += [(a, b), (c, b)]
        elif vote >= 0:
            tied.append((a, b, c))
    near = {i: np.flatnonzero(row).tolist() for i, row in enumerate(adjacent)}
    implied = meek_rules(near, arrows, ambiguous=tied, knowledge=bool(forbidden.any()))
    heads = adjacency(near, implied)
    if knowledge.required.any():  # which can also contradict a whole path of arrows
        earlier = ancestry(heads & ~heads.T | knowledge.required)
        heads = heads & (heads.T | ~earlier.T) | known
    return heads, tied


def _own_test(test: UserTest, names: tuple[Name, ...], alpha: float) -> Independent:
    """Ask a user's test each question once, with the names in alphabetical order."""
    if len(names) < 2:
        raise ValueError(
            f"At least 2 columns are needed, but they are {listed(names)}. "
            "For a test that needs no data, pass pandas.DataFrame(columns=names)."
        )

    @cache
    def ask(pair: frozenset[int], others: tuple[int, ...]) -> bool:
        (x, y), given = (sorted((names[i] for i in part), key=str) for part in (pair, others))
        answer = test(x, y, given)
        if not (isinstance(answer, Real | np.bool_) and 0 <= float(answer) <= 1):
            raise ValueError(
                "test must return a p-value, or True for independence, but for "
                f"{x!r} and {y!r} given {given} it returned {answer!r}."
            )
        return float(answer) >= alpha

    return lambda x, y, given: ask(frozenset((x, y)), given)
