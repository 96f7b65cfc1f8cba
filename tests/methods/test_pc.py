from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import heavytails as ht
from heavytails._core.table import check_table
from heavytails.independence.fisher import FisherZ
from tests.support import recorded, reference_input, shuffled


def edges(result):
    rows = result.edges[["source", "target", "kind"]].itertuples(index=False)
    return {((a, b) if kind == "directed" else frozenset((a, b)), kind) for a, b, kind in rows}


def random_case(seed):
    """Gaussian data with few enough rows for wrong tests, conflicts and tied votes."""
    rng = np.random.default_rng(seed)
    p = int(rng.integers(5, 11))
    sem = ht.studies.random_sem(p, noise=stats.norm(), edge_probability=3 / p, rng=rng)
    return sem.sample(int(rng.choice([50, 200, 2_000])), rng=rng), rng.choice([0.01, 0.05, 0.2])


def oracle(dag):
    return lambda x, y, given: nx.is_d_separator(dag, x, y, set(given))


def subsets(items):
    return [list(s) for size in range(len(items) + 1) for s in combinations(sorted(items), size)]


def plain_fisher(data):
    correlation, at = np.corrcoef(data.to_numpy().T), {v: i for i, v in enumerate(data)}

    def p_value(x, y, given):
        chosen = [at[v] for v in (x, y, *given)]
        precision = np.linalg.inv(correlation[np.ix_(chosen, chosen)])
        r = precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])
        return 2 * special.ndtr(-np.sqrt(len(data) - len(given) - 3) * abs(np.arctanh(r)))

    return p_value


def plain_pc(data, alpha):
    """One test at a time, with none of the package's batching or indexing."""
    p_value, graph = plain_fisher(data), nx.complete_graph(data.columns)
    for size in range(len(graph)):
        near = {v: set(graph[v]) for v in graph}
        for x, y in graph.to_directed().edges:
            sets = combinations(near[x] - {y}, size)
            if any(p_value(x, y, given) >= alpha for given in sets):
                graph.remove_edges_from([(x, y)])
    arrows, tied = set(), []
    for a, c in nx.non_edges(graph):
        for b in nx.common_neighbors(graph, a, c):
            sets = [s for s in subsets(graph[a]) + subsets(graph[c]) if p_value(a, c, s) >= alpha]
            holding = sum(b in s for s in sets)
            if 2 * holding < len(sets):
                arrows |= {(a, b), (c, b)}
            elif 2 * holding == len(sets):
                tied.append((min(a, c), b, max(a, c)))
    arrows = ht.graphs.meek_rules(graph, arrows, ambiguous=tied)
    found = set()
    for a, b in graph.edges:
        heads = arrows & {(a, b), (b, a)}
        kind = ["undirected", "directed", "bidirected"][len(heads)]
        found.add((heads.pop() if kind == "directed" else frozenset((a, b)), kind))
    return found, set(tied)


@pytest.mark.parametrize(
    ("program", "name", "test"),
    [
        *(("pcalg_pc", n, "fisher") for n in ["gauss8", "gauss_small_n", "lingam6", "tail_mixed"]),
        *(("causalXtreme_rank_pc", f"tail_{n}", "rank") for n in ["mixed", "positive", "ties"]),
    ],
)
def test_equals_pcalgs_record_under_any_column_order(program, name, test):
    [case] = [case for case in recorded(program, name) if "maj.rule=TRUE" in case["call"]]
    expected = {(tuple(edge), "directed") for edge in case["directed"]}
    expected |= {(frozenset(edge), "undirected") for edge in case["undirected"]}
    expected |= {(frozenset(edge), "bidirected") for edge in case["conflict"]}
    data = reference_input(name)
    for seed in range(20):
        assert edges(ht.pc(shuffled(data, seed), test=test)) == expected


def test_equals_a_plain_version_on_random_graphs():
    conflicts = ties = 0
    for seed in range(50):
        data, alpha = random_case(seed)
        expected, tied = plain_pc(data, alpha)
        for order in range(3):
            result = ht.pc(shuffled(data, order), alpha=alpha)
            assert (edges(result), set(result.details["ambiguous"])) == (expected, tied)
        conflicts += "bidirected" in set(result.edges["kind"])
        ties += bool(tied)
    assert min(conflicts, ties) >= 5


@pytest.mark.parametrize("case", recorded("pcalg_gaussCItest", "gauss8"))
def test_fishers_test_turns_at_pcalgs_p_value(case):
    data = reference_input("gauss8")
    x, y, *given = data.columns.get_indexer([case["x"], case["y"], *case["given"]])
    for factor, accepted in [(1 - 1e-8, True), (1 + 1e-8, False)]:
        test = FisherZ(check_table(data), case["p"] * factor, ranks=False)
        assert test(x, y, given) == accepted


def test_the_batches_equal_the_plain_search():
    for seed in range(15):
        data, alpha = random_case(seed)
        plain = ht.pc(shuffled(data, seed), alpha=alpha, test=plain_fisher(data))
        batched = ht.pc(data, alpha=alpha)
        assert (edges(batched), batched.details) == (edges(plain), plain.details)


def test_with_gaps_each_test_uses_the_rows_that_have_its_variables():
    for seed in range(8):
        data, alpha = random_case(seed)
        data = data.mask(np.random.default_rng(seed).random(data.shape) < 0.05)

        def p_value(x, y, given, data=data):
            return plain_fisher(data[[x, y, *given]].dropna())(x, y, given)

        expected = ht.pc(data, alpha=alpha, test=p_value, max_given=2)
        assert edges(ht.pc(shuffled(data, seed), alpha=alpha, max_given=2)) == edges(expected)


def test_an_oracle_gives_the_cpdag():
    for seed in range(25):
        dag = ht.studies.random_sem(7, edge_probability=0.4, rng=seed).graph
        result = ht.pc(shuffled(pd.DataFrame(columns=list(dag)), seed), test=oracle(dag))
        found, expected = result.to_networkx(), ht.graphs.cpdag(dag)
        assert set(found.edges(data="kind")) == set(expected.edges(data="kind"))
        assert set(found) == set(dag)
        assert (result.order, result.notes, result.details["ambiguous"]) == (None, (), [])


def test_own_p_values_give_the_same_graph_and_are_asked_for_once():
    data = shuffled(reference_input("gauss8"))
    p_value, asked = plain_fisher(data), Counter()

    def test(x, y, given):
        asked[frozenset((x, y)), frozenset(given)] += 1
        return p_value(x, y, given)

    assert edges(ht.pc(data, test=test)) == edges(ht.pc(data))
    assert set(asked.values()) == {1}


def test_an_asymmetric_test_cannot_see_the_column_order():
    names = pd.DataFrame(columns=list("abcde"))

    def test(x, y, given):
        return x == "a" and given[:1] == ["b"]

    found = [edges(ht.pc(shuffled(names, seed), test=test)) for seed in range(10)]
    assert len(found[0]) == 7
    assert all(other == found[0] for other in found)


def test_own_test_may_use_columns_that_fishers_cannot():
    data = pd.DataFrame({"smoker": ["yes", "no"] * 10, "ill": [1, 0] * 10})
    assert len(ht.pc(data, test=lambda x, y, given: 0.0).edges) == 1
    assert ht.pc(data, test=lambda x, y, given: 0.5).edges.empty


def test_a_hidden_cause_shows_as_a_conflict():
    dag = nx.DiGraph(["ab", "hb", "hc", "dc"])
    result = ht.pc(shuffled(pd.DataFrame(columns=list("abcd"))), test=oracle(dag))
    assert (frozenset("bc"), "bidirected") in edges(result)
    assert "conflict" in result.notes[0]


def test_a_cycle_of_arrows_is_noted():
    # Each corner of the triangle is a collider between the last corner and an outsider.
    arrows = ["ab", "bc", "ca", "xa", "yb", "zc"]
    skeleton, colliders = nx.Graph(arrows), {frozenset(ends) for ends in ["cx", "ay", "bz"]}

    def test(x, y, given):
        between = set(nx.common_neighbors(skeleton, x, y))
        wanted = set() if frozenset((x, y)) in colliders else between
        return not skeleton.has_edge(x, y) and between & set(given) == wanted

    result = ht.pc(shuffled(pd.DataFrame(columns=list(skeleton))), test=test)
    assert edges(result) == {(tuple(arrow), "directed") for arrow in arrows}
    assert "cycle" in result.notes[0]


def test_max_given_keeps_an_edge_that_only_a_larger_set_removes():
    diamond = nx.DiGraph(["ab", "ac", "bd", "cd"])
    names = shuffled(pd.DataFrame(columns=list(diamond)))
    sizes = [len(ht.pc(names, test=oracle(diamond), max_given=k).edges) for k in range(4)]
    assert sizes == [6, 5, 4, 4]


def test_small_batches_change_nothing(monkeypatch):
    data = shuffled(ht.studies.random_sem(15, noise=stats.norm(), rng=0).sample(2_000, rng=0))
    expected = ht.pc(data)
    monkeypatch.setattr("heavytails.methods.pc_batches._BATCH", 5)
    result = ht.pc(data)
    assert (edges(result), result.details) == (edges(expected), expected.details)


@pytest.mark.parametrize("outlier", [1e9, 1e12, 1e15])
def test_an_outlier_that_makes_correlations_one_removes_no_edge(outlier):
    chain = ht.LinearSEM({("a", "b"): 1, ("b", "c"): -1, ("c", "d"): 1}, noise=stats.cauchy())
    data = chain.sample(500, rng=0)
    data.iloc[0] += outlier * chain.total_effects().loc["a"]
    for seed in range(5):
        result = ht.pc(shuffled(data.sample(frac=1, random_state=seed) * 3.0**seed, seed))
        assert edges(result) == {(frozenset(e), "undirected") for e in combinations("abcd", 2)}
        assert "too closely correlated" in result.notes[0]


def test_a_hub_past_the_limit_is_refused_and_the_cure_works():
    weights = {("market", f"share {i}"): 0.7 for i in range(40)}
    data = shuffled(ht.LinearSEM(weights, noise=stats.norm()).sample(2_000, rng=0))
    with pytest.raises(ValueError, match=r"'market' still has 40 .* 10,000,000 .* max_given=2"):
        ht.pc(data)
    skeleton = {frozenset(ends) for ends, _ in edges(ht.pc(data, max_given=2))}
    assert skeleton >= set(map(frozenset, weights))


def test_a_wide_table_is_refused_before_own_test_is_called():
    with pytest.raises(ValueError, match="limit of 1,000,000 tests"):
        ht.pc(pd.DataFrame(columns=range(1_500)), test=lambda *_: pytest.fail("called"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": "spearman"}, "Choose from 'fisher', 'rank'"),
        ({"alpha": 5}, "alpha must lie"),
        ({"max_given": -1}, "max_given must be"),
        ({"test": lambda x, y, given: None}, "given .. it returned None"),
        ({"test": lambda x, y, given: np.nan}, "returned nan"),
        ({"test": lambda x, y, given: (2.1, 0.04)}, "must return a p-value"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        ht.pc(reference_input("gauss8"), **options)


@pytest.mark.parametrize("data", [["a", "b", "c"], pd.DataFrame(columns=["a", "a"])])
def test_own_test_needs_distinct_column_names(data):
    with pytest.raises(ValueError, match=r"DataFrame\(columns=names\)|'a' is repeated"):
        ht.pc(data, test=lambda x, y, given: True)


def test_a_dataset_serves_for_your_own_test():
    sem = ht.LinearSEM({("a", "c"): 1, ("b", "c"): 1})
    dataset = ht.datasets.Dataset(data=shuffled(sem.sample(20, rng=0)), about="", credit="")
    assert set(ht.pc(dataset, test=oracle(sem.graph)).to_networkx().edges) == set(sem.weights)
