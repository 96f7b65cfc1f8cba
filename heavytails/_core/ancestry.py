"""Graphs as Boolean matrices, whose row is the cause. `heavytails.graphs` offers `ancestry`."""

from collections.abc import Iterable

import numpy as np

from .support import Bools, Name


def adjacency(nodes: Iterable[Name], arrows: Iterable[tuple[Name, Name]]) -> Bools:
    """Mark [i, j] where an arrow leads from the i-th node to the j-th."""
    place = {name: i for i, name in enumerate(nodes)}
    matrix = np.zeros((len(place), len(place)), dtype=bool)
    for source, target in arrows:
        matrix[place[source], place[target]] = True
    return matrix


def ancestry(arrows: Bools) -> Bools:
    """Mark [i, j] where a directed path leads from i to j, by Warshall's algorithm.

    ``arrows[i, j]`` says that i → j. A node is its own ancestor only if it lies on a cycle.

    Returns
    -------
    ndarray of bool
        A matrix of the same shape, with the ancestors in the rows.

    Examples
    --------
    >>> import numpy as np
    >>> ancestry(np.eye(3, k=1, dtype=bool))[0].tolist()
    [False, True, True]
    """
    paths = np.array(arrows, dtype=bool, order="C")
    for via in np.flatnonzero(paths.any(axis=0)):
        paths[paths[:, via]] |= paths[via]
    return paths
