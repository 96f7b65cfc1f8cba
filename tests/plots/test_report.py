import re
import warnings
from html import unescape
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import heavytails as ht

NAMES = ["<b>rain", "河流", "dose=high", "lake"]


@pytest.fixture(scope="module")
def data():
    sem = ht.LinearSEM(dict.fromkeys(pairwise(NAMES), 10))
    return sem.sample(1_000, rng=0)


def found(_=None):
    edges = {"source": NAMES[:3], "target": NAMES[1:], "leans": [False, False, True]}
    edges["kind"] = ["directed", "directed", "undirected"]
    edges["reason"] = ["prior knowledge", "a model fits", "no model fits"]
    checks = {"check": ["lines fit", "rows alike"], "passed": [True, False], "finding": ["", "<i>"]}
    return ht.Result(
        edges=pd.DataFrame(edges),
        n_rows=1_000,
        adjusted_for=("site",),
        notes=("One link is open. To settle it, pass tiers=[['a'], ['b']].",),
        details={"checks": pd.DataFrame(checks), "scores": np.eye(2)},
    )


def test_the_report_tells_assumptions_arrows_leans_and_checks_apart():
    page = unescape(found().to_html(title="the valley"))
    for part in [
        "the valley (1,000 rows, 4 columns)",
        "adjusted for site.",
        "supplied, and not tested: <b>rain → 河流",
        "the direction of 河流 → dose=high",
        "dose=high may be the cause",
        "<td>passed</td>",
        "<td>FAILED</td>",
        "One link is open.",
    ]:
        assert part in page
    assert "tiers" not in page
    assert "scores" not in page


def test_the_report_needs_no_other_file_and_keeps_text_as_text():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        page = found().to_html(also="<u>a remark", title="<script>")
    assert page.isascii()
    assert not re.search(r"<(script|link|b|i|u)\b|https?:", page)
    assert "&lt;u&gt;a remark" in page
    assert "<img" in ht.Result(order="ab").to_html()


def test_an_effect_comes_with_its_interval_and_without_advice_on_python(data):
    answer = ht.effect(data, NAMES[2], NAMES[3], found())
    page = unescape(found().to_html(also=answer))
    assert "If dose=high comes first: 10 (95% interval" in page
    assert "among lake." in page
    assert "adjust=" not in page


def test_a_table_is_added_as_a_table():
    table = pd.DataFrame({"gain": [4630.2, np.nan]}, index=NAMES[:2])
    for also in (table, [table["gain"]]):
        cells = re.findall(r"<td>(.*)</td>", found().to_html(also=also))
        assert list(map(unescape, cells[:4])) == ["<b>rain", "4,630", "河流", ""]


def test_each_link_has_its_share_of_the_resamples(data):
    def other(_):
        edges = {"source": ["lake", "lake"], "target": [NAMES[2], NAMES[0]], "kind": "directed"}
        return ht.Result(edges=pd.DataFrame(edges))

    page = unescape(found().to_html(also=[ht.bootstrap(other, data, n_resamples=4, rng=0)]))
    assert re.findall(r"<td>(\d+)%", page) == ["0", "0", "100", "100"]
    assert "not in the whole table" in page
