"""What keeps PC quick: a limit on its rounds, and Fisher's test of many sets at a time."""

from collections.abc import Callable, Iterator
from itertools import combinations, islice

import numpy as np
import scipy

from .._core.support import Bools, Ints, Name, progress
from ..independence.fisher import FisherZ

Separations = Iterator[Ints]  # batches of rows (x, y, *S), where the set S separates x from y

_FIRST_ROUNDS = 3  # they remove most edges: only after them does the graph foretell the work left
_BATCH = 2**8  # sets at a time, so that the work stays in the cache


def rounds(
    find: Callable[[Bools, Bools, int], Separations],
    names: tuple[Name, ...],
    largest: int,
    limit: int,
    adjacent: Bools,
    tested: Bools,
) -> Separations:
    """Try sets of 0, 1, 2, ... neighbours while there are that many, but refuse too many tests."""
    for size in progress(range(largest + 1), "PC"):
        degrees = adjacent.sum(axis=1)
        if size > (most := int(degrees.max())):
            return
        ahead = size if size < _FIRST_ROUNDS else np.arange(size, min(largest, most) + 1)
        if np.sum(tested.sum(axis=1) @ scipy.special.comb(degrees[:, None], ahead)) > limit:
            smaller = min(size, _FIRST_ROUNDS) - 1
            cure = f", or pass max_given={smaller} and accept extra edges" if smaller > 0 else ""
            raise ValueError(
                f"The graph is too dense for pc: {names[degrees.argmax()]!r} still has {most} "
                f"neighbours, and their subsets could take more than the limit of {limit:,} "
                f"tests. Use fewer columns or direct_lingam{cure}."
            )
        yield from find(adjacent.copy(), tested, size)  # a round keeps its neighbours


def batched_separations(test: FisherZ, adjacent: Bools, tested: Bools, size: int) -> Separations:
    """Yield what `separations` does, for Fisher's test on a table with no gaps."""
    correlation = test.correlation(test.table)
    families = (
        (x, *given)
        for x in np.flatnonzero(tested.any(axis=1)).tolist()
        for given in combinations(adjacent[x].nonzero()[0].tolist(), size)
    )
    while batch := list(islice(families, _BATCH)):
        family = np.array(batch)
        wanted = tested[family[:, 0]]
        np.put_along_axis(wanted, family, False, axis=1)  # y is no member of S
        rows, partners = wanted.nonzero()
        members = np.vstack([partners, family.T.take(rows, axis=1)])  # `take` keeps rows contiguous
        matrices = correlation.take(members[:, None] * len(tested) + members)
        yield members.T[test.accepts(matrices, test.table.n)]
