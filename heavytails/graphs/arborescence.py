"""The cheapest tree towards one outlet. networkx needs a second for it at only 80 nodes."""

import numpy as np

from .._core.support import Floats, Ints


def cheapest_tree(cost: Floats) -> Ints:
    """Return each node's target, or −1 at an outlet, by Chu, Liu and Edmonds's algorithm.

    ``cost[i, j]`` is the price of i → j, and NaN forbids it. Outlets are as few as can be.
    """
    p, allowed = len(cost), np.isfinite(cost)
    nodes, dear = np.arange(p + 1), 1 + 2 * p * np.abs(cost[allowed]).max(initial=0)
    price = np.pad(np.where(allowed, cost, np.inf), (0, 1), constant_values=dear)  # p is the sea
    # Follow the cheapest exits, and merge each cycle into a group, until there is only one.
    # The group g leaves for node j at price[g, j], from its member starts[g, j].
    group, starts, path, exits = nodes.copy(), np.indices(price.shape)[0], [p], []
    while np.ptp(group) > 0:
        last = path[-1]
        members = group == last
        end = np.where(members, np.inf, price[last]).argmin()
        price[last] -= price[last, end]
        exits.append((members, starts[last, end], end))
        if (reached := group[end]) in path:
            at = path.index(reached)
            path, cycle = path[:at], path[at:]
            best = np.take(cycle, price[cycle].argmin(axis=0)), nodes
            price[reached], starts[reached] = price[best], starts[best]
            group[np.isin(group, cycle)] = reached
        path.append(reached)
    # A group keeps its exit unless it holds the sea, or a larger group leaves from within it.
    targets, settled = np.full(p, -1), nodes == p
    for members, start, end in reversed(exits):
        if not settled[members].any():
            targets[start], settled[start] = end if end < p else -1, True
    return targets
