"""What many tests share: shuffling, and the recorded answers of the R programs."""

import json
import os
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import heavytails as ht

SEED = int(os.environ.get("TEST_SEED", 0))  # set it to try a statistical test on other draws
REFERENCE = Path(__file__).with_name("reference")


def shuffled(data, rng=None):
    """Shuffle the columns, so that their order cannot leak the causal order.

    Without `rng` there is just one draw, so it must move something, even among two columns.
    """
    order = np.random.default_rng(0 if rng is None else rng).permutation(data.shape[1])
    if rng is None and (np.diff(order) > 0).all():
        order = order[::-1]
    return data.iloc[:, order]


def _inputs(name):
    """The inputs that chapters use too are kept in the package."""
    return (
        Path(ht.r.__file__).with_name("inputs") if name in ht.r.EXAMPLES else REFERENCE / "inputs"
    )


def reference_input(name):
    return pd.read_csv(_inputs(name) / f"{name}.csv")


def reference_truth(name):
    """The directed graph behind an input, with its bidirected edges as the file lists them."""
    truth = json.loads((REFERENCE / "inputs" / f"{name}.truth.json").read_text())
    graph = nx.DiGraph(bidirected=truth["bidirected"])
    graph.add_nodes_from(truth["columns"])
    graph.add_weighted_edges_from((e["from"], e["to"], e["coef"]) for e in truth["edges"])
    return graph


def recorded(program, name):
    """The cases that an R program was run on, with its answers."""
    return json.loads((REFERENCE / "expected" / f"{program}__{name}.json").read_text())["cases"]
