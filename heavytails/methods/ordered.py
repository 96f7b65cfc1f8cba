"""The last step of the methods that find an order: its edges, given knowledge and gaps."""

from typing import Any

import numpy as np

from .._core.ancestry import ancestry
from .._core.knowledge import Knowledge
from .._core.result import edge_table
from .._core.support import Bools, Ints, nx
from .._core.table import Table
from .._numerics.gaps import confirmed
from .._numerics.parents import pruned_weights


def ordered_graph(table: Table, whole: Table, knowledge: Knowledge, order: Ints) -> dict[str, Any]:
    """Return the fields of a `Result`. `whole` is the `filled` table."""
    values, required, forbidden = whole.standardised, knowledge.required, knowledge.forbidden
    order = obeying(order, required)
    if (one_way := forbidden & ~forbidden.T & ~required.T).any():
        # Where the data want a forbidden edge, turn it round, unless that would close a cycle.
        arrows = required | (pruned_weights(values, order, forbidden & ~one_way) != 0)
        for i, j in order[np.argwhere((arrows & one_way)[np.ix_(order, order)])]:
            arrows[i, j] = False
            arrows[j, i] = not ancestry(arrows)[i, j]
        order = obeying(order, arrows)
    weights = pruned_weights(values, order, forbidden)
    if table.has_gaps:
        weights = confirmed(weights, np.where(np.isnan(table.columns), np.nan, values))
    return table.counts | {
        "order": table.named(order),
        "edges": edge_table(table.names, whole.in_user_units(weights)),
        "variables": table.names,
    }


def obeying(order: Ints, arrows: Bools) -> Ints:
    """Hold each variable back until all that point to it have come."""
    if not arrows.any():
        return order
    return order[[*nx.lexicographical_topological_sort(nx.DiGraph(arrows[np.ix_(order, order)]))]]
