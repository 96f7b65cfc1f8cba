import signal
import subprocess
import sys
import threading
import types

import joblib
import pandas as pd
import pytest

import heavytails as ht
from heavytails.studies.cache import fingerprint, load, save

STUDY = """
import os, pathlib, signal, sys
import heavytails as ht

def method(data):
    with open("calls", "a") as log:
        log.write(".")
    if os.path.exists("kill") and os.path.getsize("calls") == 95:
        os.kill(os.getpid(), signal.SIGKILL)
    return ht.tail_order(data)

table = ht.studies.run(
    ht.studies.regimes(n=50, p=3), {"m": method}, repetitions=10, n_jobs=1, rng=0, cache="cache"
)
table.to_pickle("table")
"""


def test_a_killed_study_resumes_and_redoes_only_the_fit_in_flight(tmp_path):
    (tmp_path / "kill").touch()
    assert subprocess.call([sys.executable, "-c", STUDY], cwd=tmp_path) == -signal.SIGKILL
    (tmp_path / "kill").unlink()
    subprocess.check_call([sys.executable, "-c", "# moved down a line\n" + STUDY], cwd=tmp_path)
    assert (tmp_path / "calls").stat().st_size == 180 + 1
    whole = ht.studies.run(
        ht.studies.regimes(n=50, p=3), {"m": ht.tail_order}, repetitions=10, n_jobs=1, rng=0
    )
    pd.testing.assert_frame_equal(pd.read_pickle(tmp_path / "table"), whole)


def test_a_changed_method_is_not_served_old_results(tmp_path):
    scenarios = {"t": ht.studies.regimes(n=50, p=4)["t(1.5)"]}
    options = {"repetitions": 5, "n_jobs": 1, "cache": tmp_path}
    right = ht.studies.run(scenarios, {"m": lambda d: sorted(d)}, **options)
    wrong = ht.studies.run(scenarios, {"m": lambda d: sorted(d)[::-1]}, **options)
    assert right.loc[0, "reversed"] == 0 < wrong.loc[0, "reversed"]


def test_without_a_seed_the_first_run_is_resumed(tmp_path):
    first, second = (
        ht.studies.fits(
            ht.studies.regimes(n=50, p=4),
            {"m": ht.tail_order},
            repetitions=1,
            n_jobs=1,
            cache=tmp_path,
        )
        for _ in range(2)
    )
    assert first.equals(second)


@pytest.mark.parametrize(
    "source",
    [
        "def method(d): return d + {}",
        "def method(d, k={}): return d + k",
        "K = {}\ndef method(d): return [x + K for x in d]",
        "def helper(d): return helper(d + {})\ndef method(d): return helper(d)",
        "method = (lambda k: lambda d: d + k)({})",
        "import functools\nmethod = functools.partial(max, {})",
        "import functools\n@functools.cache\ndef k(): return {}\ndef method(d): return k()",
        "import numpy\nK = numpy.array([{}])\ndef method(d): return K",
        "class M:\n    def __call__(self, d): return {}\nmethod = M()",
        "class M:\n    def fit(self, d): return {}\nmethod = M().fit",
        "class M:\n    @staticmethod\n    def k(): return {}\ndef method(d): return M.k()",
        "import own\nown.f = lambda: {}\ndef method(d): return own.f()",
        "import own\nown.f = lambda: {}\ndef method(d):\n    from own import f\n    return f()",
        "def method(d):\n    from scipy import stats\n    return stats.t({})",
        "def method(d):\n    try: import not_there\n    except ImportError: return {}",
        "import own\nown.K = {}\ndef method(d): return getattr(own, 'K')",
        "import numpy\nR = numpy.random.RandomState({})\ndef method(d): return R",
        "K = dict.fromkeys('ab'[::3 - 2 * {}])\ndef method(d): return list(K)",
        "K = {{'a', 'b', {}}}\ndef method(d): return d in K",
        "import dataclasses\n@dataclasses.dataclass\nclass M:\n    k: int = {}\nmethod = M",
        "import enum\nclass E(enum.Enum):\n    K = {}\ndef method(d): return E.K",
        "import heavytails\nS = heavytails.LinearSEM({{(0, 1): {}}})\nmethod = lambda: S",
        "import pandas\nD = pandas.DataFrame({{'a': [{}]}})\nmethod = lambda: D",
        "from scipy import stats\nLAW = stats.t({})\ndef method(d): return LAW",
    ],
)
def test_the_fingerprint_follows_whatever_a_method_uses(monkeypatch, source):
    monkeypatch.setitem(sys.modules, "own", types.ModuleType("own"))

    def of(value):
        namespace = {"__name__": "__main__"}
        exec(source.format(value), namespace)
        return fingerprint(namespace["method"])

    assert of(1) == of(1) != of(2)


def test_what_cannot_be_fingerprinted_is_refused():
    lock = threading.Lock()
    with pytest.raises(ValueError, match="cannot tell when"):
        fingerprint(lambda data: lock)


def pair(rng):
    sem = ht.LinearSEM({("a", "b"): 1})
    return sem.sample(30, rng=rng), sem.graph


def study(method, cache, repetitions=3):
    options = {"repetitions": repetitions, "n_jobs": 1, "rng": 0, "cache": cache}
    return ht.studies.fits({"pair": pair}, {"m": method}, **options)


def test_a_flipped_bit_changes_no_answer(tmp_path):
    expected = study(list, tmp_path)
    (file,) = tmp_path.iterdir()
    intact = file.read_bytes()
    for at in range(0, len(intact), 5):
        file.write_bytes(intact[:at] + bytes([intact[at] ^ 1]) + intact[at + 1 :])
        assert study(list, tmp_path).equals(expected)


def test_a_line_that_was_cut_short_spoils_no_later_one(tmp_path):
    save(tmp_path, "first", 1)
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-6])
    save(tmp_path, "second", 2)
    assert load(tmp_path) == {"second": 2}


def test_adding_a_method_keeps_the_other_work(tmp_path):
    options = {"repetitions": 3, "n_jobs": 1, "rng": 0, "cache": tmp_path}
    for methods in ({"a": list}, {"a": list, "b": sorted}):
        ht.studies.fits({"pair": pair}, methods, **options)
    assert len((tmp_path / "journal").read_bytes().split()) == 6


def test_only_the_fits_that_failed_are_redone(tmp_path):
    log = tmp_path / "calls"

    def method(data):
        with open(log, "a") as calls:
            calls.write(".")
        if log.stat().st_size == 2:
            raise MemoryError
        return list(data)

    assert study(method, tmp_path)["error"].tolist() == ["", "MemoryError: ", ""]
    assert study(method, tmp_path).equals(study(list, None))
    assert log.stat().st_size == 4


def test_a_shorter_study_is_the_start_of_a_longer_one(tmp_path):
    for repetitions in (3, 12, 2):
        assert study(list, tmp_path, repetitions).equals(study(list, None, repetitions))


def test_code_that_looks_up_names_at_run_time_is_refused():
    with pytest.raises(ValueError, match="cannot tell when"):
        fingerprint(lambda data: globals()["pair"])


@pytest.mark.parametrize(
    "statement",
    [
        "import lab.random as random",
        "from lab import random",
        "from . import random",
        "from .random import K",
    ],
)
def test_an_edit_to_a_module_that_a_function_imports_is_seen(tmp_path, monkeypatch, statement):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab" / "__init__.py").write_text(f"def method(data):\n    {statement}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def of(value):
        (tmp_path / "lab" / "random.py").write_text(f"K = {value}")
        found = fingerprint(__import__("lab").method)
        del sys.modules["lab"], sys.modules["lab.random"]
        return found

    assert of(1) == of(1) != of(2)


def test_using_a_model_does_not_change_its_fingerprint():
    sem = ht.LinearSEM({("a", "b"): 1})
    before = fingerprint(sem)
    ht.metrics.edge_scores(ht.direct_lingam(sem.sample(50, rng=0)), sem.graph)
    assert fingerprint(sem) == before
    sem.graph.remove_edge("a", "b")
    assert fingerprint(sem) != before


def test_joblibs_memory_would_serve_a_stale_answer(tmp_path, monkeypatch):
    """This is why the cache is our own."""
    module = types.ModuleType("own")
    monkeypatch.setitem(sys.modules, "own", module)
    cached, prints = joblib.Memory(tmp_path, verbose=0).cache(call), set()
    for value in (1, 2):
        exec(f"def method(): return {value}", vars(module))
        assert (module.method(), cached(module.method)) == (value, 1)
        prints.add(fingerprint(module.method))
    assert len(prints) == 2


def call(method):
    return method()


def test_a_new_version_of_the_software_reuses_nothing(monkeypatch):
    before = fingerprint(ht.tail_order)
    monkeypatch.setattr("heavytails.studies.cache._SOFTWARE", b"another version")
    assert fingerprint(ht.tail_order) != before
