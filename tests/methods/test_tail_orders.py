import math
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import heavytails as ht
from heavytails.methods.tail_orders import ALGORITHMS
from tests.support import recorded, reference_input, shuffled

TRIANGLE = {("a", "b"): 0.5, ("a", "c"): 2, ("b", "c"): 2}


@pytest.mark.parametrize("name", ["tail_positive", "tail_mixed"])
def test_ease_returns_the_recorded_orders_of_causalxtreme(name):
    data = shuffled(reference_input(name))
    cases = [case for case in recorded("causalXtreme_tail_ease", name) if "order" in case]
    assert len(cases) == 8
    for case in cases:
        tail = "both" if case["both_tails"] else "upper"
        assert list(ht.tail_order(data, k=case["k"], tail=tail).order) == case["order"]


def plain(data, algorithm):
    """The thesis's pseudocode."""
    order = []
    while data.shape[1] > 1:
        gamma = ht.tail_coefficients(data)
        scores = (gamma - gamma.T).sum(axis=1)
        if algorithm == "fast":
            return tuple(scores.sort_values(ascending=False).index)
        order.append(scores.idxmax())
        root, data = data[order[-1]], data.drop(columns=order[-1])
        if algorithm == "regress":
            data = data.apply(lambda y, x=root: y - np.polyfit(x, y, 1)[0] * x)
        if algorithm == "drop":
            data = data[root.rank(ascending=False) > math.isqrt(len(data)) // 2]
    return (*order, *data.columns)


@pytest.mark.parametrize("seed", range(5))
def test_the_four_algorithms_follow_the_thesis(seed):
    sem = ht.studies.random_sem(6, noise=stats.t(4), positive=True, rng=seed)
    data = shuffled(sem.sample(1_000, rng=seed), seed)
    for algorithm, result in ht.tail_orders(data, algorithms=ALGORITHMS[1:], tail="upper").items():
        assert result.order == plain(data, algorithm)


def exact_order(sem, algorithm):
    return ht.order_from_coefficients(shuffled(sem.tail_coefficients()), algorithm=algorithm).order


def test_fast_and_remove_can_fail_with_exact_coefficients():
    assert exact_order(ht.LinearSEM(TRIANGLE), "fast") == ("a", "c", "b")
    assert exact_order(ht.LinearSEM(TRIANGLE | {("a", "d"): 0.5}), "remove")[:2] == ("a", "c")


@pytest.mark.parametrize("seed", range(20))
def test_ease_is_right_with_exact_coefficients_and_hidden_causes(seed):
    sem = ht.studies.random_sem(7, positive=True, confounded=True, rng=seed)
    assert ht.metrics.is_valid_order(exact_order(sem, "ease"), sem.graph)


@pytest.mark.parametrize(
    ("noise", "positive", "sign", "tail"),
    [
        (stats.pareto(1.5), True, 1, "upper"),
        (stats.pareto(1.5), True, -1, "lower"),
        (stats.t(1.5), False, 1, "both"),
    ],
)
def test_the_default_tail_follows_the_data(noise, positive, sign, tail):
    shares = []
    for seed in range(10):
        sem = ht.studies.random_sem(10, noise=noise, positive=positive, rng=seed)
        result = ht.tail_order(sign * shuffled(sem.sample(2_000, rng=seed), seed))
        assert result.settings == {"algorithm": "ease", "k": 22, "tail": tail}
        shares.append(ht.metrics.reversed_share(result.order, sem.graph))
    assert np.mean(shares) < 0.05


def test_a_saturated_sensor_is_refused_instead_of_switching_tails():
    data = shuffled(ht.LinearSEM(TRIANGLE, noise=stats.pareto(2)).sample(1_000, rng=0))
    with pytest.raises(ValueError, match="upper tail of 'b' is not resolved"):
        ht.tail_order(data.assign(b=data.b.clip(upper=data.b.quantile(0.9))))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_tied_scores_do_not_go_to_the_first_column(algorithm):
    rng = np.random.default_rng(0)
    values = rng.random((100, 3))
    values[:5] += 10 * np.arange(1, 6)[:, None]  # the same five rows lead every column
    data = pd.DataFrame(values, columns=list("abc"))
    orders = {
        ht.tail_order(data[list(names)], algorithm=algorithm, tail="upper").order
        for names in permutations("abc")
    }
    assert len(orders) == 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_known_precedence_is_obeyed_even_against_the_data(algorithm):
    data = shuffled(ht.LinearSEM(TRIANGLE).sample(2_000, rng=0))
    result = ht.tail_order(data, algorithm=algorithm, before=[("c", "b"), ("b", "a")])
    assert result.order == ("c", "b", "a")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "eaze"}, "'ease', 'fast', 'remove', 'regress', 'drop'"),
        ({"k": 500}, "100 rows, k .* 2 to 99"),
        ({"before": [("a", "b"), ("b", "a")]}, "contradicts itself.*cycle through"),
        ({"before": [("a", "z")]}, "before='z' is not known"),
        ({"before": ("a", "b")}, "list of pairs"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ht.tail_order(shuffled(ht.LinearSEM(TRIANGLE).sample(100, rng=0)), **options)


@pytest.mark.parametrize("tail", ["upper", "both"])
def test_drop_equals_estimating_afresh_on_rounded_data(tail):
    data = shuffled(ht.studies.random_sem(6, noise=stats.t(3), rng=0).sample(2_000, rng=0).round(1))
    order = ht.tail_order(data, algorithm="drop", k=20, tail=tail).order
    for root in order[:-1]:
        gamma = ht.tail_coefficients(data, k=20, tail=tail)
        assert (gamma - gamma.T).sum(axis=1).idxmax() == root
        x = np.sort(data[root])
        inside = (
            data[root] < x[-20] if tail == "upper" else data[root].between(x[9], x[-10], "neither")
        )
        data = data[inside].drop(columns=root)


@pytest.mark.parametrize("algorithm", ["fast", "remove"])
def test_rounding_does_not_break_the_ties_of_a_wide_table(algorithm):
    data = pd.DataFrame(np.random.default_rng(0).standard_cauchy((100, 1_200)))
    order = ht.tail_order(data, algorithm=algorithm, tail="upper").order
    assert ht.tail_order(shuffled(data), algorithm=algorithm, tail="upper").order == order


@pytest.mark.parametrize("missing", [0, 0.1])
def test_regress_ignores_a_distant_origin(missing):
    data = ht.studies.random_sem(8, rng=0).sample(1_000, rng=0)
    data = data.mask(np.random.default_rng(0).random(data.shape) < missing)
    order = ht.tail_order(data, algorithm="regress").order
    assert ht.tail_order(shuffled(data) + 1e9, algorithm="regress").order == order


def test_tiers_are_obeyed():
    data = shuffled(ht.LinearSEM(TRIANGLE).sample(2_000, rng=0))
    assert ht.tail_order(data, tiers=[["c"], ["a", "b"]]).order == ("c", "a", "b")


@pytest.mark.parametrize(("sign", "side"), [(1, "upper"), (-1, "lower")])
def test_skewed_margins_settle_the_side_of_a_small_sample(sign, side):
    sem = ht.LinearSEM({(i, i + 1): 0.8 for i in range(3)}, noise=stats.lognorm(1))
    rng = np.random.default_rng(0)
    samples = (shuffled(sign * sem.sample(200, rng=rng), rng) for _ in range(50))
    assert sum(ht.tail_order(data).settings["tail"] == side for data in samples) >= 44


def test_a_note_says_when_the_order_is_a_guess():
    rng = np.random.default_rng(0)
    unlinked = (ht.tail_order(rng.pareto(2, (2_000, 5))).notes for _ in range(40))
    assert sum("No pair's two coefficients differ" in "".join(notes) for notes in unlinked) >= 34
    data = shuffled(ht.LinearSEM({("a", "b"): 1}, noise=stats.lomax(2)).sample(20_000, rng=0))
    assert ht.tail_order(data).notes == ()
