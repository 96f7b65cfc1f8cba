"""The non-Gaussian family: fastICA, pcalg, causalXtreme, highDLingam and ngBap."""

from collections.abc import Iterable

import pandas as pd

from .._core.options import check_count, check_level
from .._core.support import Name
from .._core.table import Data, check_table
from . import convert
from .answers import Answer, RResult, ask


def fast_ica(data: Data, *, seed: int = 1) -> Answer[pd.DataFrame]:
    """Run ``fastICA::fastICA`` from R's random `seed`, and return the unmixing matrix.

    ``(data - data.mean()) @ value`` gives the components. Their order and signs are arbitrary.

    Returns
    -------
    Answer
        Its ``value`` has a row for each variable, and a column for each component.
    """
    table = check_table(data, regresses=True)
    source = ask("fastICA", "fastICA", x=table.columns.T, seed=check_count("seed", seed, 0))
    return Answer(pd.DataFrame(source.raw["unmixing"], index=list(table.names)), source)


def lingam(data: Data, *, seed: int = 1) -> RResult:
    """Run ``pcalg::lingam``, which is ICA-LiNGAM, from R's random `seed`.

    Its weights are means over ten blocks of rows, and it does not report its order.

    Returns
    -------
    RResult
        The weighted edges.
    """
    return convert.search("pcalg", "lingam", data, seed=check_count("seed", seed, 0))


def direct_lingam(data: Data) -> RResult:
    """Run ``causalXtreme::direct_lingam_search``, which finds an order and no edges.

    Returns
    -------
    RResult
        The order, causes first.
    """
    return convert.search("causalXtreme", "direct_lingam_search", data)


def tau(
    data: Data, source: Name, target: Name, *, given: Name | Iterable[Name], degree: int = 3
) -> Answer[float]:
    """Compute highDLingam's unsigned τ of `source` against `target`, with `given` regressed out.

    The data are centred first. `given` cannot be empty, since the package exports no function
    for that case.

    Returns
    -------
    Answer
        Its ``value`` is the size of τ.
    """
    table = check_table(data)
    pair, held = convert.positions(table.names, source, target, given)
    if not held.size:
        raise ValueError("given must name at least one variable.")
    degree = check_count("degree", degree, 3)
    found = ask("highDLingam", "tau", x=table.columns.T, pair=pair, given=held, degree=degree)
    return Answer(found.raw["tau"].item(), found)


def high_dim_lingam(
    data: Data, *, max_parents: int = 3, degree: int = 3, cutoff: float = 0.5, centre: bool = True
) -> RResult:
    """Run ``highDLingam::findGraphMulti`` on one core, and return its order.

    `cutoff` is its ``cutOffScaling``. The program assumes means of zero without checking, so the
    data are centred first unless ``centre=False``. Its answer depends on the data's units.

    Returns
    -------
    RResult
        The order, causes first.
    """
    return convert.search(
        "highDLingam",
        "findGraphMulti",
        data,
        regresses=False,
        max_parents=check_count("max_parents", max_parents, 1),
        degree=check_count("degree", degree, 3),
        cutoff=float(cutoff),
        centre=bool(centre),
    )


def bang(data: Data, *, degree: int = 3, alpha: float = 0.01, centre: bool = True) -> RResult:
    """Run ``ngBap::bang`` with its empirical-likelihood test.

    The program assumes means of zero without checking, so the data are centred first unless
    ``centre=False``. A bidirected edge's weight is the correlation of the two errors.

    Returns
    -------
    RResult
        The directed and bidirected edges.
    """
    return convert.search(
        "ngBap",
        "bang",
        data,
        degree=check_count("degree", degree, 3),
        alpha=check_level("alpha", alpha),
        centre=bool(centre),
    )
