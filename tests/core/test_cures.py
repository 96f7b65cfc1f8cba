"""Every cure that a refusal of input names is applied here, and must work."""

import io
import re

import numpy as np
import pandas as pd
import pytest

import heavytails as ht
from tests.support import shuffled

SEM = ht.LinearSEM({("a", "b"): 0.8, ("b", "c"): 0.8})
CLEAN = shuffled(500 * SEM.sample(120, rng=0)).round(2)
ROW = CLEAN.index
FIT = ht.direct_lingam


def read(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


def saved(**options):
    return CLEAN.to_csv(**{"index": False, **options})


DATED = CLEAN.set_axis(pd.date_range("2020", periods=120, name="date")).to_csv()

# The words of the cure, the file, and the options of read_csv that follow it.
FILES = [
    ("decimal=','", saved(decimal=","), {"decimal": ","}),
    ("thousands=','", saved(float_format="{:,.2f}".format), {"thousands": ","}),
    ("thousands=", saved(float_format="{:_.2f}".format).replace("_", "'"), {"thousands": "'"}),
    ("sep=';'", saved(sep=";"), {"sep": ";"}),
    ("sep='\\t'", saved(sep="\t"), {"sep": "\t"}),
    ("sep=' '", saved(sep=" "), {"sep": " "}),
    ("skiprows=", "Report\n" + saved(), {"skiprows": 1}),
    ("skiprows=", "Report,,\n" + saved(), {"skiprows": 1}),
    ("skiprows=", "Report,,,\n" + DATED, {"skiprows": 1, "index_col": 0}),
    ("skipfooter=", saved() + "Source: gauges,,", {"skipfooter": 1, "engine": "python"}),
    ("header=None", saved(header=False), {"header": None}),
    ("index_col=", saved(index=True), {"index_col": 0}),
    ("na_values=", CLEAN.mask(CLEAN > 5000).to_csv(index=False, na_rep="?"), {"na_values": "?"}),
]


@pytest.mark.parametrize(("words", "text", "options"), FILES, ids=[row[0] for row in FILES])
def test_a_file_is_cured_by_the_option_named(words, text, options):
    with pytest.raises(ValueError, match=re.escape(words)):
        FIT(read(text))
    assert len(FIT(read(text, **options)).order) == 3


def extra(values, name="x"):
    return CLEAN.assign(**{name: values})


def drop(data):
    return FIT(data.iloc[:, :3])


def numeric(data, old="", new=""):
    return FIT(data.assign(a=pd.to_numeric(data["a"].str.replace(old, new))))


TEXT = CLEAN["a"].astype(str)
SITES = extra([f"site {i % 30}" for i in ROW])
DAYS = extra(pd.date_range("2020", periods=120))
WET, KINDS = extra(CLEAN.a > 0), extra(["u", "v", "w"] * 40)
INFINITE = CLEAN.assign(a=CLEAN.a.mask(ROW == 5, np.inf))
HALVES = extra(CLEAN.a[::-1].to_numpy()).assign(a=CLEAN.a[:62], x=lambda d: d.x[58:])

# The words of the cure, the table, and the call that follows it.
TABLES = [
    ("pandas.to_numeric", CLEAN.assign(a=TEXT), numeric),
    ("strip that", CLEAN.assign(a=TEXT + " mm"), lambda d: numeric(d, " mm")),
    (
        "replace it with '-'",
        CLEAN.assign(a=TEXT.str.replace("-", "−")),
        lambda d: numeric(d, "−", "-"),
    ),
    ("set_index", DAYS, lambda d: FIT(d.set_index("x"))),
    ("set_index", DAYS.astype({"x": str}), lambda d: FIT(d.set_index("x"))),
    ("set_index", SITES, lambda d: FIT(d.set_index("x"))),
    ("given='x'", SITES, lambda d: ht.discover(d, given="x")),
    ("given='x'", extra([f"note {i}" for i in ROW]), lambda d: ht.discover(d, given="x")),
    ("given='x'", extra([f"{i // 4}A" for i in ROW]), lambda d: ht.discover(d, given="x")),
    ("use discover", WET, lambda d: ht.discover(d)),
    ("use discover", KINDS, lambda d: ht.discover(d)),
    ("given=", WET, lambda d: ht.discover(d, given="x")),
    ("given=", KINDS, lambda d: ht.discover(d, given="x")),
    ("np.nan", INFINITE, lambda d: FIT(d.replace([np.inf, -np.inf], np.nan))),
    ("rename it", extra(ROW, "id"), lambda d: FIT(d.rename(columns={"id": "dose"}))),
    ("data.iloc[:-1]", pd.concat([CLEAN, CLEAN.sum().to_frame().T]), lambda d: FIT(d.iloc[:-1])),
    (
        "add a letter",
        CLEAN.set_axis(["0.1", "0.2", "0.5"], axis=1),
        lambda d: FIT(d.add_prefix("p")),
    ),
    ("Rename", CLEAN.set_axis(list("aab"), axis=1), lambda d: FIT(d.set_axis(list("abc"), axis=1))),
    (
        "transpose",
        CLEAN.join(pd.DataFrame(np.random.default_rng(0).laplace(size=(120, 8)))).T,
        lambda d: FIT(d.T),
    ),
    ("Drop one", extra((CLEAN.a / 3).round(1)), drop),
    ("Drop one", extra(CLEAN.sum(axis=1).round()), drop),
    *(("Drop it", data, drop) for data in (extra(1.0), extra("north"), WET, KINDS)),
    ("Drop the columns with most gaps", extra(np.nan), drop),
]


@pytest.mark.parametrize(("words", "data", "cure"), TABLES, ids=[row[0] for row in TABLES])
def test_a_table_is_cured_by_the_step_named(words, data, cure):
    with pytest.raises(ValueError, match=re.escape(words)):
        FIT(data)
    assert len(cure(data).variables) >= 3


@pytest.mark.parametrize(
    ("words", "cure"),
    [
        ("or discover", ht.discover),
        ("use tail_order", ht.tail_order),
        ("Drop the columns with most gaps", lambda d: ht.var_lingam(d.drop(columns="x"))),
    ],
)
def test_too_few_complete_rows_are_cured_by_the_step_named(words, cure):
    with pytest.raises(ValueError, match=words):
        ht.var_lingam(HALVES)
    assert len(cure(HALVES).variables) >= 3


def test_the_methods_named_for_a_wide_table_take_it():
    wide = ht.studies.wang_drton_sem(20, rng=0).sample(20, rng=0)
    with pytest.raises(ValueError, match="can cope") as error:
        FIT(wide)
    named = [name for name in ht.__all__ if re.search(rf"\b{name}\b", str(error.value))]
    assert len(named) == 3
    for name in named:
        assert len(getattr(ht, name)(wide).variables) == 20
