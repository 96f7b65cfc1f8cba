"""Data that ship inside R packages. They need R, but no download."""

import pandas as pd

from ..r.data import dataset
from .dataset import CATALOGUE, Dataset, described


def sachs() -> Dataset:
    """Load the levels of 11 signalling molecules in 7,466 immune cells, from ``gss::Sachs``.

    The index is (condition, cell). The nine conditions are separate experiments, so begin with
    one of them. The truth is the 17-edge network that the authors published.

    Returns
    -------
    Dataset
        One row for each cell.

    Examples
    --------
    >>> import heavytails as ht
    >>> ht.datasets.sachs().data.loc["baseline"].shape
    (853, 11)
    """
    raw = dataset("gss", "Sachs")
    condition = raw["grp"].astype(str).map(CATALOGUE["sachs_conditions"])
    raw.index = pd.MultiIndex.from_arrays([condition, raw.index], names=["condition", "cell"])
    return described(raw, **CATALOGUE["sachs"])


def ice_river() -> Dataset:
    """Load 1,096 days of weather and river flow in Iceland, from ``tseries::ice.river``.

    The columns are ``rain``, ``temperature`` and the rivers ``vatnsdalsa`` and ``jokulsa``.
    The index holds the dates.

    Returns
    -------
    Dataset
        One row for each day.

    Examples
    --------
    >>> import heavytails as ht
    >>> list(ht.datasets.ice_river().truth.successors("rain"))
    ['vatnsdalsa', 'jokulsa']
    """
    raw = dataset("tseries", "ice.river")
    raw.index = pd.date_range("1972-01-01", "1974-12-31", name="date")
    return described(raw, **CATALOGUE["ice_river"])


def fox_river() -> Dataset:
    """Load 33 annual floods at ``berlin`` and ``wrightstown``, from ``evd::fox``.

    Returns
    -------
    Dataset
        One row for each year.
    """
    raw = dataset("evd", "fox")
    raw.index = pd.RangeIndex(1918, 1951, name="year")
    return described(raw, **CATALOGUE["fox_river"])


def insurance_claims() -> Dataset:
    """Load the ``loss`` and ``expense`` of 1,500 liability claims, from ``evd::lossalae``.

    Returns
    -------
    Dataset
        One row for each claim.
    """
    raw = dataset("evd", "lossalae").reset_index(drop=True)
    return described(raw, **CATALOGUE["insurance_claims"])


def stock_indices() -> Dataset:
    """Load 1,860 closing prices of four stock indices, from ``datasets::EuStockMarkets``.

    These are prices. For daily returns, take ``np.log(data).diff().dropna()``.

    Returns
    -------
    Dataset
        One row for each trading day.
    """
    raw = dataset("datasets", "EuStockMarkets")
    return described(raw.reset_index(drop=True).rename_axis("day"), **CATALOGUE["stock_indices"])
