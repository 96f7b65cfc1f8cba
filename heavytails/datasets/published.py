"""The data of the published case studies. Each file is downloaded once."""

from typing import Any

import numpy as np
import pandas as pd

from .._core.options import check_choice
from .dataset import CATALOGUE, Dataset, described, renamed
from .downloads import download


def danube(*, daily: bool = False) -> Dataset:
    """Load river flow at 31 gauges in the upper Danube basin, ``station_01`` to ``station_31``.

    The truth has the 30 stretches of river that join the gauges. ``variables`` gives each
    gauge's river, latitude, longitude and mean flow.

    Parameters
    ----------
    daily : bool
        By default the rows are 428 declustered summer floods, indexed by (year, flood). With
        True they are the days of 1960 to 2010. The file stores every daily series from its
        first row, whichever day that series began, so each is moved to its own first day. Those
        days were found by locating the floods in the series, and hold for these years only.

    Returns
    -------
    Dataset
        The flows, with the river network as ``truth``.
    """
    raw = _read_rda("danube")
    starts = CATALOGUE["danube_starts"]
    names = list(starts)
    if daily:
        series = {
            name: pd.Series(flow, pd.date_range(starts[name], periods=len(flow)))
            for name, flow in zip(names, np.asarray(raw["data_raw"]).T, strict=True)
        }
        data = pd.DataFrame(series, index=pd.date_range("1960", "2010-12-31", name="date"))
    else:
        floods = raw["data_clustered"]
        years = np.asarray(floods["dim_0"], dtype=int)
        index = pd.MultiIndex.from_arrays([years, range(len(years))], names=["year", "flood"])
        data = pd.DataFrame(np.asarray(floods), index=index, columns=names)
    return described(
        data,
        about=f"{'Daily flow' if daily else 'Declustered summer floods'} at gauges in the upper "
        "Danube basin (m³/s), 1960 to 2010. The graph follows the water downstream. It leaves "
        "out the rain, which is a hidden cause of every gauge.",
        variables=renamed(raw["info"], CATALOGUE["danube_facts"]).set_axis(names),
        **CATALOGUE["danube"],
    )


def severn(gauge: str | None = None) -> Dataset:
    """Load daily records of the Severn basin in England and Wales, 1984 to 2015, in mm a day.

    Parameters
    ----------
    gauge : str, optional
        By default the columns are the flows at "Buildwas", "Bewdley", "Knightsford",
        "Saxons Lode", "Evesham" and "Haw Bridge", and ``variables`` gives each one's river,
        latitude, longitude and area in km². Name one to get its ``rain``, ``evaporation`` and
        ``flow``.

    Returns
    -------
    Dataset
    """
    gauges = pd.DataFrame.from_dict(CATALOGUE["severn_gauges"], orient="index")
    check_choice("gauge", gauge, [None, *gauges.index])
    raw = _read_rda("Severn")["BasinsObs"]
    records = pd.concat(
        {name: raw[code].set_index("DatesR") for name, code in gauges.pop("code").items()}, axis=1
    ).rename_axis("date")
    if gauge is None:
        flows = records.xs("discharge_spec", axis=1, level=1)
        return described(flows, variables=gauges, **CATALOGUE["severn_flows"])
    return described(
        records[gauge],
        about="The Severn basin, daily, in mm over each catchment's area. Rain and potential "
        f"evaporation in the catchment of {gauge}, and its flow.",
        **CATALOGUE["severn_catchment"],
    )


def swiss_franc() -> Dataset:
    """Load 3,832 daily returns of ``EURCHF``, ``Nestlé``, ``Novartis`` and ``Roche``.

    Returns
    -------
    Dataset
        One row for each trading day.
    """
    raw = pd.read_csv(download("raw_dat_finance.csv"), index_col="date", parse_dates=True)
    return described(raw, **CATALOGUE["swiss_franc"])


def grassland() -> Dataset:
    """Load eight ecological variables of 1,126 grassland plots, indexed by their site.

    The truth is the ecologists' model, with 13 directed edges and 4 bidirected ones.

    Returns
    -------
    Dataset
        One row for each plot.
    """
    raw = pd.read_csv(download("grace_plot_level.csv"), index_col="psitecode")
    return described(raw.rename_axis("site"), **CATALOGUE["grassland"])


def _read_rda(name: str) -> Any:
    """Read the object that an R file is named after."""
    import rdata  # here, since it is slow to load

    known = rdata.conversion.DEFAULT_CLASS_MAP
    classes = {
        **known,
        "tbl_df": known["data.frame"],
        "POSIXct": lambda seconds, _: pd.to_datetime(seconds, unit="s"),
    }
    return rdata.read_rda(download(f"{name}.rda"), constructor_dict=classes)[name]
