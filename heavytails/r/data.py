"""Data sets that ship inside R packages, and the simulated inputs of the recorded answers."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from .._core.options import check_choice
from .._core.support import nx
from . import session

_INPUTS = Path(__file__).with_name("inputs")
EXAMPLES = tuple(sorted(path.stem for path in _INPUTS.glob("*.csv")))


def dataset(package: str, name: str) -> pd.DataFrame:
    """Load a data frame, matrix, vector or time series from an installed R package.

    Factors become categories, and dates become text. The index holds a series' times, or R's
    row names where it has any.

    Returns
    -------
    DataFrame
        The table, with R's names for its columns.

    Raises
    ------
    MissingRError
        If there is no R, or it lacks the package.
    ValueError
        If the package has no such table.

    Examples
    --------
    >>> import heavytails as ht
    >>> list(ht.r.dataset("evd", "fox").columns)
    ['berlin', 'wright']
    """
    # A browser has no R, so its build of this package carries the course's tables.
    if (copy := Path(__file__).with_name("tables") / f"{package}.{name}.json").exists():
        return pd.read_json(copy, orient="table", precise_float=True)
    session.require(package, load=False)
    found = session.call("base", "dataset", package=package, name=name)
    frame = pd.DataFrame(found["columns"], index=found.get("index"))
    for column, levels in found["levels"].items():
        frame[column] = pd.Categorical(frame[column], categories=levels)
    return frame


def example(name: str) -> pd.DataFrame:
    """Load one of the simulated tables on which R's answers are recorded.

    The columns are already shuffled. Keep their order, since R's answers can depend on it.

    Parameters
    ----------
    name : str
        "gauss8" (Gaussian noise), "confounded7" (Gaussian, with one hidden cause), "tail_mixed"
        (Student's t, with weights of both signs), "lingam6" (uniform), "hd_p10_gamma" (gamma, on
        Wang and Drton's design) or "bang4_slides" (exponential, with two hidden causes).

    Returns
    -------
    DataFrame
        One row per observation.

    Examples
    --------
    >>> import heavytails as ht
    >>> ht.r.example("confounded7").shape
    (2000, 7)
    """
    check_choice("name", name, EXAMPLES)
    return pd.read_csv(_INPUTS / f"{name}.csv", float_precision="round_trip")


def example_graph(name: str) -> nx.DiGraph:
    """Return the weighted DAG behind an `example`. Hidden causes are the nodes H1, H2, ...

    Returns
    -------
    networkx.DiGraph
        Each edge has a ``weight``.

    Examples
    --------
    >>> import heavytails as ht
    >>> list(ht.r.example_graph("confounded7").successors("H1"))
    ['X3', 'X4']
    """
    check_choice("name", name, EXAMPLES)
    return nx.read_graphml(_INPUTS / f"{name}.graphml")
