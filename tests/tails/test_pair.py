from collections import Counter
from dataclasses import FrozenInstanceError

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import heavytails as ht
from tests.support import shuffled

T2, PARETO = stats.t(2), stats.pareto(2)


def cause(weight, noise=T2, effect_noise=None):
    return ht.LinearSEM({("x", "y"): weight}, noise={"x": noise, "y": effect_noise or noise})


def fork(to_x, to_y, noise=T2):
    return ht.LinearSEM({("h", "x"): to_x, ("h", "y"): to_y}, noise=noise, hidden="h")


def readings(sem, n, repetitions=20, **options):
    rng = np.random.default_rng(0)
    samples = (shuffled(sem.sample(n, rng=rng), rng) for _ in range(repetitions))
    return Counter(
        ht.tail_pair(data, "x", "y", n_resamples=199, rng=rng, **options).reading
        for data in samples
    )


@pytest.fixture(scope="module")
def data():
    return shuffled(cause(1).sample(2_000, rng=0))


@pytest.mark.parametrize("tail", ["upper", "lower", "both"])
@pytest.mark.parametrize("digits", [0, 12])
def test_estimates_are_those_of_tail_coefficients(data, tail, digits):
    data = data.round(digits)
    fit = ht.tail_pair(data, "x", "y", k=31, tail=tail, rng=0)
    matrix = ht.tail_coefficients(data, k=31, tail=tail)
    assert fit.forward.estimate == pytest.approx(matrix.loc["x", "y"], abs=1e-10)
    assert fit.backward.estimate == pytest.approx(matrix.loc["y", "x"], abs=1e-10)
    assert 0 < fit.backward.low < fit.backward.estimate < fit.backward.high <= 1


@pytest.mark.parametrize(
    ("sem", "expected"),
    [
        (cause(1), "cause"),
        (cause(-1), "cause"),
        (cause(1, PARETO), "cause"),
        (ht.LinearSEM({("y", "x"): 1}), "effect"),
        (fork(1, 1), "common cause"),
        (fork(1, -1), "common cause"),
        (cause(0), "no tail link"),
    ],
)
def test_clear_patterns_are_read(sem, expected):
    found = readings(sem, 10_000)
    assert found[expected] >= 15
    assert found[expected] + found["undecided"] >= 19


@pytest.mark.parametrize(
    "sem",
    [
        cause(0.2),
        cause(0.5, stats.t(4)),
        cause(-1, PARETO),
        cause(1, stats.norm()),
        cause(1, stats.t(1.5), stats.t(4)),
        cause(1, stats.t(4), stats.t(1.5)),
        cause(1, PARETO, stats.levy_l(scale=0.1)),
    ],
    ids=["weak", "lighter", "negative", "normal", "heavy x", "heavy y", "drops in y"],
)
def test_hard_causes_are_undecided_rather_than_wrong(sem):
    found = readings(sem, 5_000)
    assert found["cause"] + found["undecided"] >= 19


def test_noise_that_only_lowers_the_effect_is_not_read_backwards():
    sem = cause(1, PARETO, stats.levy_l(scale=0.1))
    assert readings(sem, 5_000, tail="upper")["undecided"] >= 19


def test_bounded_noise_is_seldom_read_backwards():
    found = readings(cause(1, stats.uniform()), 5_000, 60)
    assert found["effect"] <= 7  # the rate is 4%, and more than 7 of 60 has a chance of 0.002


def test_an_uneven_common_cause_is_not_read_as_a_cause():
    found = readings(fork(1.5, 0.6), 10_000)
    assert found["common cause"] + found["undecided"] >= 19


def test_a_negative_effect_in_one_tail_points_to_both():
    fit = ht.tail_pair(shuffled(cause(-1).sample(2_000, rng=0)), "x", "y", tail="upper", rng=0)
    assert fit.reading == "undecided"
    assert "tail='both'" in fit.reason


@pytest.mark.parametrize("digits", [0, 12])
def test_order_and_units_do_not_matter(data, digits):
    data = data.round(digits)
    fit = ht.tail_pair(data, "x", "y", rng=1)
    other = data.sample(frac=1, random_state=0).iloc[:, ::-1] * [1e7, 1e-7] + [0, 1]
    assert ht.tail_pair(other, "x", "y", rng=1) == fit
    mirror = ht.tail_pair(other, "y", "x", rng=1)
    assert (mirror.forward, mirror.backward) == (fit.backward, fit.forward)
    assert mirror.p_value == fit.p_value


def test_other_columns_are_not_read(data):
    wider = data.assign(day="Monday", gap=np.nan)
    assert ht.tail_pair(wider, "x", "y", rng=0) == ht.tail_pair(data, "x", "y", rng=0)


def test_an_array_is_indexed_by_position(data):
    fit = ht.tail_pair(data.to_numpy(), *data.columns.get_indexer(["x", "y"]), rng=0)
    assert fit.forward == ht.tail_pair(data, "x", "y", rng=0).forward


def test_the_result_is_frozen_and_readable(data):
    fit = ht.tail_pair(data, "x", "y", tail="upper", level=0.1, rng=0)
    assert f"Γ(x → y) = {fit.forward.estimate:.3f}, 90% interval" in repr(fit)
    assert f"Reading: {fit.reading}. {fit.reason}" in repr(fit)
    with pytest.raises(FrozenInstanceError):
        fit.reading = "effect"


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (("x", "z"), {}, "y='z' is not known. Choose from 'x', 'y'"),
        (("x", "x"), {}, "two different columns"),
        (("x", "y"), {"tail": "top"}, "'upper', 'lower', 'both'"),
        (("x", "y"), {"k": 2_000}, "from 2 to 1999"),
        (("x", "y"), {"level": 5}, "between 0 and 1"),
        (("x", "y"), {"n_resamples": 10}, "at least 40"),
    ],
)
def test_bad_options_are_refused(data, names, options, message):
    with pytest.raises(ValueError, match=message):
        ht.tail_pair(data[["x", "y"]], *names, **options)


def test_bad_columns_are_refused(data):
    with pytest.raises(ValueError, match="infinite values"):
        ht.tail_pair(data.assign(y=data.y.where(data.y < 5, np.inf)), "x", "y")
    with pytest.raises(ValueError, match="lower tail of 'x' is not resolved"):
        ht.tail_pair(data.assign(x=data.x.clip(lower=0)), "x", "y", tail="lower")


def test_the_smallest_table_gives_no_direction():
    data = pd.DataFrame(np.random.default_rng(0).standard_cauchy((10, 2)))
    assert ht.tail_pair(data, 0, 1, rng=0).reading == "undecided"


def test_a_proxy_of_a_hidden_cause_is_seldom_read_as_a_cause():
    assert readings(fork(3, 1, stats.t(3)), 5_000, 40)["cause"] <= 8


@pytest.mark.parametrize(("to_y", "edge", "n"), [(2, 0.25, 1_000), (1, 0.1, 10_000)])
def test_a_confounded_cause_is_not_misread(to_y, edge, n):
    weights = {("h", "x"): 1, ("h", "y"): to_y, ("x", "y"): edge}
    found = readings(ht.LinearSEM(weights, noise=stats.lomax(2), hidden="h"), n, 40)
    assert found["cause"] + found["undecided"] >= 38


def test_the_reading_depends_on_the_copula_alone():
    valley = shuffled(cause(1, PARETO).sample(5_000, rng=0))
    fit = ht.tail_pair(valley, "x", "y", tail="upper", rng=0)
    assert fit.reading == "cause"
    assert ht.tail_pair(np.log(valley), "x", "y", tail="upper", rng=0) == fit
    assert fit.chi == pytest.approx(ht.tail_dependence(valley).estimate.loc["x", "y"])


def test_heavy_margins_do_not_make_bounded_noise_readable():
    rng = np.random.default_rng(0)
    ranks = (cause(1, stats.uniform()).sample(10_000, rng=rng).rank() for _ in range(30))
    samples = (shuffled(1 / np.sqrt(1 - r / 10_001), rng) for r in ranks)
    found = [ht.tail_pair(s, "x", "y", n_resamples=99, rng=rng).reading for s in samples]
    assert found.count("undecided") >= 27


@pytest.mark.parametrize("memory", [0.9, 0.98])
def test_unlinked_series_keep_the_level_and_the_coverage(memory):
    rng = np.random.default_rng(0)
    series = signal.lfilter([1], [1, -memory], rng.standard_t(2, (40, 5_000, 2)), axis=1)
    fits = [ht.tail_pair(s, 0, 1, tail="upper", n_resamples=99, rng=rng) for s in series]
    assert sum(fit.p_value <= 0.05 for fit in fits) <= 6
    assert sum(fit.forward.low < 0.5 < fit.forward.high for fit in fits) >= 35


def test_columns_may_be_passed_themselves(data):
    fit = ht.tail_pair(data, "x", "y", tail="upper", rng=0)
    assert ht.tail_pair(data, data.x, data.y, tail="upper", rng=0) == fit
    assert ht.tail_pair(data, data.x**3, data.y.to_numpy(), tail="upper", rng=0) == fit
    assert ht.tail_pair(data, "x", -data.y, tail="upper", rng=0).forward.high < 0.5


def test_a_floor_of_zeros_does_not_hide_a_common_cause():
    storm, east, west = np.random.default_rng(0).standard_t(2, (3, 20_000))
    rain = shuffled(pd.DataFrame({"east": storm + east, "west": storm + west}).clip(lower=0))
    assert ht.tail_pair(rain, "east", "west", rng=0).reading == "common cause"
