import json
import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import heavytails as ht
from heavytails.r import session
from tests.r.support import edges
from tools import record

CHAIN = nx.DiGraph([("a", "b"), ("b", "c")])


@pytest.fixture
def bare_r(monkeypatch):
    """Make R look for every package under a name that it lacks."""
    require = session.require
    monkeypatch.setattr(session, "require", lambda package: require(f"{package}.absent"))


@pytest.mark.parametrize(
    ("package", "name", "shape", "first"),
    [
        ("gss", "Sachs", (7466, 12), 1.421604),
        ("tseries", "ice.river", (1096, 4), 16.1),
        ("tseries", "flow.jok", (1096, 1), 30.2),
        ("evd", "fox", (33, 2), 6.05),
        ("evd", "lossalae", (1500, 2), 10),
        ("datasets", "EuStockMarkets", (1860, 4), 1628.75),
    ],
)
def test_data_sets_arrive_whole(package, name, shape, first):
    data = ht.r.dataset(package, name)
    assert data.shape == shape
    assert data.iloc[0, 0] == pytest.approx(first)


def test_data_sets_keep_factors_gaps_times_and_row_names():
    assert ht.r.dataset("datasets", "iris")["Species"].cat.categories[0] == "setosa"
    assert ht.r.dataset("datasets", "airquality")["Ozone"].isna().sum() == 37
    assert ht.r.dataset("datasets", "Nile").index[-1] == 1970
    assert ht.r.dataset("datasets", "mtcars").index[0] == "Mazda RX4"


def test_names_never_reach_r():
    names = ['a"); stop("no', "b -> c", "<b>é&$", 2]
    graph = nx.DiGraph([(names[0], names[2]), (names[1], names[2]), (names[2], names[3])])
    for package in ("dagitty", "bnlearn"):
        assert edges(ht.r.dag2cpdag(graph, package=package)) == edges(graph)
    data = ht.r.example("bang4_slides").iloc[:500].set_axis(names, axis=1)
    assert list(ht.r.fast_ica(data).value.index) == names


def test_a_package_name_stays_a_value():
    with pytest.raises(ht.r.MissingRError, match="cannot load"):
        ht.r.dataset('evd"); stop("no', "fox")


def test_a_seed_repeats_the_answer_and_spares_the_users_stream():
    r, _ = session._start()
    r.evalr("set.seed(7)")
    before = list(r.globalenv[".Random.seed"])
    data = ht.r.example("lingam6")
    first, again, other = (ht.r.fast_ica(data, seed=seed).value for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    assert list(r.globalenv[".Random.seed"]) == before


def test_a_missing_package_is_named_with_the_r_that_was_found_and_the_cure():
    with pytest.raises(
        ht.r.MissingRError, match=r"R 4\.\d.* found at .*'absent'.*install.packages"
    ):
        ht.r.dataset("absent", "anything")


@pytest.mark.parametrize(
    "prelude",
    [
        "sys.modules['rpy2'] = None",
        "os.environ['PATH'] = ''; os.environ.pop('R_HOME', None)",
        "os.environ['R_HOME'] = os.getcwd()",
    ],
)
def test_without_r_records_still_answer_and_the_rest_is_one_error(prelude, tmp_path):
    script = f"""
import os, sys
{prelude}
import heavytails as ht
print(ht.r.installed("evd"), ht.r.rfci(ht.r.example("confounded7")).source)
try:
    ht.r.dataset("evd", "fox")
except ht.r.MissingRError as error:
    print(error)
"""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    run = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.startswith("False pcalg")
    assert ", recorded\nNo R was found" in run.stdout
    assert "make env" in run.stdout


@pytest.mark.usefixtures("bare_r")
def test_a_recorded_answer_says_so_and_takes_the_users_names():
    found = ht.r.pc(ht.r.example("gauss8").rename(columns=str.lower))
    assert not found.source.live
    assert repr(found).endswith(", recorded")
    assert ", recorded" in found._repr_html_()
    assert ("x4", "x5", "directed") in edges(found)


@pytest.mark.usefixtures("bare_r")
@pytest.mark.parametrize(
    "call",
    [
        lambda data: ht.r.pc(data.iloc[1:]),
        lambda data: ht.r.pc(data.assign(X1=np.nextafter(data["X1"], 0))),
        lambda data: ht.r.pc(data, alpha=0.02),
        lambda data: ht.r.rfci(data.iloc[:, ::-1]),
        lambda data: ht.r.lingam(data),
    ],
)
def test_a_record_never_answers_another_question(call):
    with pytest.raises(ht.r.MissingRError, match="No answer is recorded"):
        call(ht.r.example("gauss8"))


@pytest.mark.usefixtures("bare_r")
def test_packages_of_the_course_have_no_record_to_fall_back_on():
    with pytest.raises(ht.r.MissingRError, match=r"^R 4.*cannot load"):
        ht.r.dag2cpdag(CHAIN, package="bnlearn")


@pytest.mark.usefixtures("bare_r")
def test_recording_never_copies_an_old_record(monkeypatch, tmp_path):
    monkeypatch.setattr(record, "RECORDS", tmp_path)
    monkeypatch.setattr(sys, "argv", ["record"])
    with pytest.raises(SystemExit, match="Nothing was recorded"):
        record.main()
    assert not list(tmp_path.iterdir())


def test_a_record_keeps_every_digit(monkeypatch):
    answer = ht.r.fast_ica(ht.r.example("lingam6"))
    monkeypatch.setitem(record.CALLS, "fastICA", lambda: [answer])
    stored = json.loads(record.record("fastICA"))
    assert stored["version"] == answer.source.version
    assert stored["answers"] == {answer.source.key: {"unmixing": answer.value.to_numpy().tolist()}}


def test_warnings_and_errors_of_r_become_pythons(capfd):
    r, run = session._start()
    code = 'mock <- list(f = function() { message("hello"); warning("careful"); stop("no") })'
    r.evalr(code, envir=run.closureenv)
    with (
        pytest.warns(RuntimeWarning, match="mock warns: careful"),
        pytest.raises(ValueError, match="R stopped in mock: no"),
    ):
        session.call("mock", "f")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: ht.r.dataset("evd", "wolf"), "no data set 'wolf'. It has: .*fox"),
        (lambda _: ht.r.dataset("datasets", "Harman23.cor"), "not a table"),
        (lambda _: ht.r.example("gauss"), "Choose from .*'gauss8'"),
        (lambda _: ht.r.dag2cpdag(CHAIN, package="pclag"), "Choose from"),
        (lambda _: ht.r.dag2cpdag(nx.DiGraph(["ab", "ba"])), "form a cycle"),
        (lambda _: ht.r.dag2cpdag(nx.DiGraph(["ab"], bidirected=[("a", "b")])), "only 'directed'"),
        (lambda _: ht.r.dsep(CHAIN, [("a", "z", [])]), "'z' is not known"),
        (lambda _: ht.r.dsep(CHAIN, [("a", "c", ["a"])]), "twice"),
        (lambda data: ht.r.pc(data, alpha=5), "between 0 and 1"),
        (lambda data: ht.r.ease(data.mask(data > 4, float("inf"))), "infinite"),
        (lambda data: ht.r.ease(data, tail="lower"), "Choose from 'upper', 'both'"),
        (lambda data: ht.r.fit_gpd(data, threshold=1), "one column"),
        (lambda data: ht.r.fit_gpd(data["X1"], threshold=99), "there are 0"),
        (lambda data: ht.r.tau(data, "X1", "X2", given=[]), "at least one"),
        (lambda data: ht.r.lingam(pd.concat([data, data], axis=1)), "X4"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(ValueError, match=message):
        call(ht.r.example("gauss8"))


def test_an_answer_from_r_reads_back_from_json_with_its_source():
    found = ht.r.pc(ht.r.example("gauss8"))
    assert repr(ht.Result.from_json(found.to_json())) == repr(found)
