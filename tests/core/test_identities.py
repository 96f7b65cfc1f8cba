"""Arithmetic among columns is refused up to their rounding, and nothing else is."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import heavytails as ht
from heavytails._core.table import check_table
from tests.support import shuffled


def chain(seed, n=500, noise=None):
    sem = ht.LinearSEM({("a", "b"): 0.8, ("b", "c"): 0.8, ("c", "d"): 1}, noise=noise or stats.t(3))
    return shuffled(sem.sample(n, rng=seed), seed)


STORED = {
    "one decimal": lambda d: d.round(1),
    "four decimals": lambda d: d.round(4),
    "float32": lambda d: d.round(2).astype("float32"),
    "other units": lambda d: d.round(1) / 3 + 1000,
    "total alone": lambda d: d.round({"total": 1}),
    "gaps": lambda d: d.round(2).mask(np.random.default_rng(0).random(d.shape) < 0.1),
}


@pytest.mark.parametrize("store", STORED)
@pytest.mark.parametrize("noise", [stats.norm(), stats.t(3), stats.cauchy()])
def test_a_rounded_total_is_named_with_its_parts(store, noise):
    for seed in range(4):
        data = STORED[store](chain(seed, noise=noise).eval("total = a + b + c"))
        with pytest.raises(ValueError, match="linearly dependent") as error:
            check_table(data, regresses=True, gaps=True)
        assert {name for name in data if repr(name) in str(error.value)} == {*"abc", "total"}


@pytest.mark.parametrize("digits", [0, 1, 2])
def test_percentages_add_up(digits):
    shares = 100 * np.random.default_rng(digits).dirichlet([2] * 4, 300)
    with pytest.raises(ValueError, match="linearly dependent"):
        check_table(shares.round(digits), regresses=True)


@pytest.mark.parametrize("digits", [0, 1, 3])
@pytest.mark.parametrize("slope", [1.8, -1.8])
@pytest.mark.parametrize("gaps", [0, 0.3])
def test_a_rounded_copy_is_a_copy(digits, slope, gaps):
    data = 8 * chain(digits)
    data = data.assign(f=32 + slope * data["a"]).round(digits)
    with pytest.raises(ValueError, match="'f' is a copy of 'a'"):
        check_table(data.mask(np.random.default_rng(0).random(data.shape) < gaps), gaps=True)


@pytest.mark.parametrize("n", [15, 100, 2_000])
@pytest.mark.parametrize("correlation", [0.5, 0.9, 0.97])
def test_coarse_data_are_no_identity(n, correlation):
    rng = np.random.default_rng(n)
    for p in (2, 6):
        latent = rng.multivariate_normal([0] * p, correlation + (1 - correlation) * np.eye(p), n)
        for coarse in [
            (3 * latent).round(),
            latent.round(1),
            (4 + 1.5 * latent).round().clip(1, 7),
        ]:
            assert check_table(coarse, regresses=True, few_valued=True).p == p


def test_noise_a_little_above_the_rounding_is_noise():
    data = 100 * chain(0)
    data["total"] = data.eval("a + b") + np.random.default_rng(0).normal(0, 0.1, len(data))
    assert check_table(data.round(1), regresses=True).p == 5


def test_a_threshold_and_rare_events_are_no_copies():
    data = chain(0)
    rare = pd.DataFrame({"x": data.index % 499 == 400, "y": data.index > 450})
    assert check_table(data.join(rare).assign(z=data.a > 0), by_rank=True, few_valued=True).p == 7


@pytest.mark.parametrize("method", [ht.adaptive_lingam, ht.tail_order])
@pytest.mark.parametrize("sign", [1, -1])
def test_two_series_that_only_rise_or_fall_are_offered_a_cure_that_works(method, sign):
    rng = np.random.default_rng(0)
    births, loans = rng.pareto(3, (2, 300))
    data = pd.DataFrame({"people": births, "debt": sign * (births + loans)}).cumsum()
    data = data.sample(frac=1, axis=1, random_state=rng)
    with pytest.raises(ValueError, match=r"only rise or fall.*data\.diff\(\)"):
        method(data)
    assert method(data.diff()).n_rows == 299
    with pytest.raises(ValueError, match="'thousands' is a copy of 'people'"):
        method(data[["people"]].assign(thousands=data.people / 1000))


def test_an_exact_sum_is_refused_however_coarse_its_parts_are():
    school, work, other = np.random.default_rng(0).poisson(8, (3, 500))
    data = pd.DataFrame({"school": school, "other": other, "age": 6 + school + work, "work": work})
    with pytest.raises(ValueError, match="Columns 'school', 'age', 'work' are linearly dependent"):
        check_table(data, regresses=True)


@pytest.mark.parametrize("n", [15, 20, 30, 50])
@pytest.mark.parametrize("p", [2, 5])
@pytest.mark.parametrize("digits", [1, 12])
def test_short_series_that_grow_together_are_no_identity(n, p, digits):
    for seed in range(5):
        growth = np.random.default_rng(seed).normal(0.03, 0.005, (n, p))
        levels = (100 * np.exp(growth.cumsum(axis=0))).round(digits)
        assert check_table(levels, regresses=True).p == p
