"""The loaders. A download is replaced by an invented file of its layout, or read from the cache."""

import subprocess
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import heavytails as ht
from heavytails._core.knowledge import check_knowledge
from heavytails._core.table import check_table
from heavytails.datasets import published
from heavytails.datasets.dataset import CATALOGUE

# Each daily series counts the days since its own start.
INVENTED_DANUBE = """
info <- data.frame(RivNames = "Donau", Lat = 1:31, Long = 32:62, AveVol = 63:93)
class(info) <- c("tbl_df", "tbl", "data.frame")
danube <- list(
  info = info,
  data_raw = matrix(0:41351 + 0, 41352, 31),
  data_clustered = matrix(1:93 + 0, 3, dimnames = list(c(1960, 1960, 1961), paste0("X", 1:31)))
)
save(danube, file = "danube.rda")
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(published, "download", lambda name: tmp_path / name)
    return tmp_path


@pytest.mark.parametrize(
    ("name", "shape", "edges"),
    [
        ("sachs", (7466, 11), 17),
        ("ice_river", (1096, 4), 4),
        ("fox_river", (33, 2), 1),
        ("insurance_claims", (1500, 2), None),
        ("stock_indices", (1860, 4), None),
    ],
)
def test_data_from_r_are_ready_for_the_methods(name, shape, edges):
    dataset = getattr(ht.datasets, name)()
    assert dataset.data.shape == shape
    assert check_table(dataset).names == tuple(dataset.data.columns)
    assert "Credit:" in repr(dataset)
    if edges is None:
        assert dataset.truth is None
    else:
        assert list(dataset.truth) == list(dataset.data.columns)
        assert dataset.truth.number_of_edges() == edges
        assert nx.is_directed_acyclic_graph(dataset.truth)


def test_sachs_conditions_do_what_their_names_say():
    medians = ht.datasets.sachs().data.groupby("condition").median()
    assert medians["Erk"].idxmin() == "U0126"  # blocks Mek, which activates Erk
    assert medians["PIP2"].idxmin() == "psitectorigenin"


def test_icelandic_dates_put_the_warmth_in_july():
    data = ht.datasets.ice_river().data
    assert data["temperature"].groupby(data.index.month).mean().idxmax() == 7
    assert data["rain"].min() == 0


@pytest.mark.filterwarnings("error")
def test_danube_series_are_moved_to_their_own_first_days(folder):
    subprocess.run(["Rscript", "-"], input=INVENTED_DANUBE, text=True, cwd=folder, check=True)
    floods, daily = ht.datasets.danube(), ht.datasets.danube(daily=True).data
    assert floods.data.loc[1960, "station_02"].tolist() == [4, 5]
    assert floods.variables.loc["station_02"].tolist() == ["Donau", 2, 33, 64]
    assert daily.loc["1960-01-01", "station_20"] == 61  # it began on 1 November 1959
    assert (
        daily["station_01"].iloc[-1]
        == (pd.Timestamp("2010-12-31") - pd.Timestamp("1900-11-01")).days
    )
    assert not daily.isna().any(axis=None)


def test_swiss_franc_moves_the_dates_to_the_index(folder):
    (folder / "raw_dat_finance.csv").write_text(
        "date,eurchf,nestle,novartis,roche\n2001-02-03,1,2,3,4"
    )
    dataset = ht.datasets.swiss_franc()
    assert dataset.data.loc[pd.Timestamp("2001-02-03"), ["EURCHF", "Roche"]].tolist() == [1, 4]
    assert set(dataset.truth["EURCHF"]) == {"Nestlé", "Novartis", "Roche"}


def test_grassland_keeps_eight_columns_and_both_kinds_of_edge(folder):
    raw = pd.DataFrame(np.arange(16).reshape(2, 8), columns=list(CATALOGUE["grassland"]["columns"]))
    raw.assign(psitecode=["x", "y"], other=0).to_csv(folder / "grace_plot_level.csv", index=False)
    dataset = ht.datasets.grassland()
    assert dataset.data.loc["y", "PlotRich"] == raw["ln.prich"][1]
    assert list(dataset.truth) == list(dataset.data.columns)
    assert (len(dataset.truth.edges), len(dataset.truth.graph["bidirected"])) == (13, 4)


def test_the_grassland_is_drawn_and_scored_with_its_hidden_causes():
    truth = downloaded(ht.datasets.grassland, "grace_plot_level.csv").truth
    perfect = ht.Result(edges=pd.DataFrame(ht.graphs.edges_of(truth)))
    assert ht.metrics.edge_scores(perfect, truth)["shd"] == 0
    assert len(ht.plots.graph(truth, ax=Figure().subplots()).patches) == 17


@pytest.mark.parametrize("name", ht.datasets.TIERED_TABLES)
def test_a_tiered_table_passes_the_checks_whole(name):
    dataset = downloaded(partial(ht.datasets.tiered_table, name), CATALOGUE["tiered"][name]["file"])
    table = check_table(dataset, regresses=True, by_rank=True, few_valued=True)
    assert table.columns.T.shape == dataset.data.shape
    assert check_knowledge(table.names, tiers=dataset.tiers).required.any()


def test_the_tuebingen_pairs_have_their_directions_and_weights():
    pairs = downloaded(ht.datasets.tuebingen, "tuebingen/pair0108.txt")
    assert len(pairs) == 99
    assert (list(pairs[1].truth.edges), pairs[1].weight) == ([("x", "y")], 0.166)
    assert list(pairs[48].truth.edges) == [("y", "x")]
    for pair in pairs.values():
        assert check_table(pair, regresses=True, few_valued=True).n == len(pair.data)


def test_the_catalogue_has_the_danubes_own_stretches():
    truth = downloaded(ht.datasets.danube, "danube.rda").truth
    stretches = np.asarray(published._read_rda("danube")["flow_edges"], dtype=int)
    assert set(truth.edges) == {(f"station_{a:02}", f"station_{b:02}") for a, b in stretches}


def test_the_catalogue_has_the_severns_own_gauges():
    severn = downloaded(ht.datasets.severn, "Severn.rda")
    names = {gauge["code"]: name for name, gauge in CATALOGUE["severn_gauges"].items()}
    info = published._read_rda("Severn")["BasinsInfo"].set_index("gauge_id").rename(names)
    assert set(severn.truth.edges) == set(info["downstream_id"].dropna().map(names).items())
    for name, *facts in severn.variables.itertuples():
        river = info.loc[name, "gauge_name"].split()[0]
        assert facts == [river, *info.loc[name, ["gauge_lat", "gauge_lon", "area"]]]


def downloaded(load, file):
    if not (ht.datasets.cache_folder() / file).exists():
        pytest.skip(f"{file} is not in the cache")
    return load()


INVENTED_SEVERN = """
id <- c("54057", "54032", "54001", "54095", "54002", "54029")
days <- as.POSIXct(c("1984-03-01", "1984-03-02"), tz = "UTC")
record <- function(i)
  data.frame(DatesR = days, precipitation = 1, peti = 2, discharge_spec = c(i, NA))
Severn <- list(BasinsObs = setNames(lapply(1:6, record), id))
save(Severn, file = "Severn.rda")
"""


@pytest.mark.filterwarnings("error")
def test_the_severn_keeps_its_dates_gaps_and_network(folder):
    subprocess.run(["Rscript", "-"], input=INVENTED_SEVERN, text=True, cwd=folder, check=True)
    flows, one = ht.datasets.severn(), ht.datasets.severn("Bewdley").data
    assert one.loc["1984-03-01"].to_dict() == {"rain": 1, "evaporation": 2, "flow": 3}
    assert flows.data.loc["1984-03-02"].isna().all()
    assert set(flows.truth.predecessors("Haw Bridge")) == {"Saxons Lode", "Evesham"}
    with pytest.raises(ValueError, match="Choose from None, 'Buildwas'"):
        ht.datasets.severn("Thames")
