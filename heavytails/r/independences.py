"""Graphs and the methods that rest on independences: pcalg, dagitty and bnlearn."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from .._core.options import check_choice, check_level
from .._core.support import Name, nx
from .._core.table import Data
from . import convert
from .answers import Answer, RResult, ask

_GRAPH_PACKAGES = ("pcalg", "dagitty", "bnlearn")


def dag2cpdag(graph: nx.DiGraph, *, package: str = "pcalg") -> RResult:
    """Find the CPDAG of a DAG with "pcalg", "dagitty" or "bnlearn".

    Returns
    -------
    RResult
        The CPDAG, in ``edges``.

    Examples
    --------
    >>> import heavytails as ht
    >>> import networkx as nx
    >>> chain = nx.DiGraph([("rain", "river"), ("river", "lake")])
    >>> ht.r.dag2cpdag(chain, package="bnlearn").edges["kind"].tolist()
    ['undirected', 'undirected']
    """
    check_choice("package", package, _GRAPH_PACKAGES)
    names, dag = convert.dag_matrix(graph)
    return convert.result(names, ask(package, "dag2cpdag", dag=dag))


def dsep(
    graph: nx.DiGraph,
    queries: Iterable[tuple[Name, Name, Iterable[Name]]],
    *,
    package: str = "pcalg",
) -> Answer[list[bool]]:
    """Say for each ``(a, b, given)`` whether `given` d-separates a and b in a DAG.

    `package` is "pcalg", "dagitty" or "bnlearn".

    Returns
    -------
    Answer
        Its ``value`` lists True or False for each question.

    Examples
    --------
    >>> import heavytails as ht
    >>> import networkx as nx
    >>> chain = nx.DiGraph([("rain", "river"), ("river", "lake")])
    >>> ht.r.dsep(chain, [("rain", "lake", []), ("rain", "lake", ["river"])],
    ...           package="bnlearn").value
    [False, True]
    """
    check_choice("package", package, _GRAPH_PACKAGES)
    names, dag = convert.dag_matrix(graph)
    queries = list(queries)
    pairs = np.empty((len(queries), 2))
    given = np.zeros((len(queries), len(names)))
    for row, query in enumerate(queries):
        pairs[row], held = convert.positions(names, *query)
        given[row, held - 1] = 1
    source = ask(package, "dsep", dag=dag, pairs=pairs, given=given)
    return Answer(source.raw["separated"].astype(bool).tolist(), source)


def pc(
    data: Data,
    *,
    alpha: float = 0.01,
    rank: bool = False,
    majority: bool = True,
    compiled: bool = False,
) -> RResult:
    """Run ``pcalg::pc`` with Fisher's z. Conflicts come back as bidirected edges.

    Parameters
    ----------
    data : DataFrame or 2-D array
        One row per observation.
    alpha : float
        The level of each test.
    rank : bool
        Test 2 sin(πρ/6) of Spearman's ρ in place of Pearson's correlation.
    majority : bool
        Use ``maj.rule=TRUE, solve.confl=TRUE``, as `heavytails.pc` does. False gives pcalg's
        default, whose arrows can depend on the order of the columns.
    compiled : bool
        Find the skeleton with pcalg's C++ code, ``skel.method="stable.fast"``.

    Returns
    -------
    RResult
        The CPDAG, in ``edges``.
    """
    return convert.search(
        "pcalg",
        "pc",
        data,
        alpha=check_level("alpha", alpha),
        rank=bool(rank),
        majority=bool(majority),
        compiled=bool(compiled),
    )


def ges(data: Data, *, turning: bool = False) -> RResult:
    """Run ``pcalg::ges`` with the Gaussian BIC and an intercept.

    By default it is the textbook search, one forward and one backward phase. ``turning=True``
    gives pcalg's default, which also turns edges and repeats the three phases.

    Returns
    -------
    RResult
        The CPDAG, in ``edges``.
    """
    return convert.search("pcalg", "ges", data, turning=bool(turning))


def fci(data: Data, *, alpha: float = 0.01) -> Answer[pd.DataFrame]:
    """Run ``pcalg::fci`` with Fisher's z. The answer has the same form as that of `rfci`.

    Returns
    -------
    Answer
        Its ``value`` has a row for each edge of the PAG.
    """
    return convert.pag_search("fci", data, alpha)


def rfci(data: Data, *, alpha: float = 0.01) -> Answer[pd.DataFrame]:
    """Run ``pcalg::rfci`` with Fisher's z.

    The value lists the PAG in the columns ``source``, ``edge`` and ``target``. An edge is written
    ``-->``, ``<->``, ``o->``, ``o-o`` and so on, where a circle is a mark left open.

    Returns
    -------
    Answer
        Its ``value`` has a row for each edge of the PAG.

    Examples
    --------
    >>> import heavytails as ht
    >>> ht.r.rfci(ht.r.example("confounded7")).value.query("edge == '<->'")
      source edge target
    2     X3  <->     X4
    """
    return convert.pag_search("rfci", data, alpha)
