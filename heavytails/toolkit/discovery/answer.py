"""What the user reads: the table of edges, the notes, and the checks."""

from dataclasses import astuple
from heapq import nlargest

import numpy as np
import pandas as pd

from ..._core.dependence import Dependence
from ..._core.support import Ints, Name, nx
from .judge import FEWEST_ROWS, Link
from .search import Graph

_SUGGESTED = 3  # open links
_TYPES = {"weight": float, "lag": int, "leans": bool, "evidence": float, "n_rows": int}


def edge_frame(links: list[Link], names: tuple[Name, ...]) -> pd.DataFrame:
    """Put links in a table: the arrows first, and the clearest first among each kind."""
    rows = []
    for link in links:
        ends = [names[link.source], names[link.target]]
        if link.kind == "undirected":  # a slope would take the direction for granted
            link.weight, link.evidence = np.nan, max(link.evidence, 0)
            ends = ends if link.leans else sorted(ends, key=str)
        rows.append((*ends, *astuple(link)[2:]))
    rows.sort(key=lambda row: (row[2] != "directed", -round(row[7]), str(row[:2]), row[4]))
    return pd.DataFrame(rows, columns=[*Link.__annotations__], dtype=object).astype(_TYPES)


def scale_note(scale: str) -> str:
    """Say what the weights mean."""
    meanings = {"raw": "in the units of the data", "log": "from a fitted origin"}
    meaning = meanings.get(scale, "where ranks became quantiles of that law")
    return f"The weights are on the {scale} scale, {meaning}."


def advice(links: list[Link], names: tuple[Name, ...], order: Ints) -> list[str]:
    """Name the few open links whose direction would settle the most others.

    By Meek's first rule, a → b directs b's open links to those that are not a's neighbours.
    """
    left = [(link.source, link.target) for link in links if link.kind == "undirected"]
    if not left:
        return []
    near = nx.Graph(left)
    chosen = nlargest(_SUGGESTED, left, key=lambda ends: len({*near[ends[0]]} ^ {*near[ends[1]]}))
    pairs = ", ".join(f"{names[a]} — {names[b]}" for a, b in chosen)
    tiers = [[names[v]] for v in order if v in np.ravel(chosen)]
    return [
        f"Links that the data leave open: {len(left)} of {len(links)}. What you know can direct "
        f"them. It would settle the most to know the direction of {pairs}.",
        f"To say what comes first, call discover(data, tiers={tiers!r}), with the columns moved "
        "into the order that you know. The order shown here is only a guess.",
    ]


def checks(graph: Graph, rows: Dependence) -> pd.DataFrame:
    """List the checks that decide what can be shown, and what each found."""
    families = graph.families
    alike = f"{rows.symptom}." if rows else "Neighbouring rows are no more alike than others."
    model = f"Straight lines were tested for independent noise, on the {families.scale} scale."
    found = [
        ("Independent rows", not rows, alike),
        (
            "Enough rows",
            families.table.n >= FEWEST_ROWS,
            f"A test of a model needs {FEWEST_ROWS} rows.",
        ),
        ("One linear model", graph.linear, model),
    ]
    return pd.DataFrame(found, columns=["check", "passed", "finding"])
