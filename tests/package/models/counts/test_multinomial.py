"""Tests and likelihoods for counts."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from tolerances import close

import coherent_testing as ct


@pytest.mark.parametrize("seed", range(8))
def test_one_maximiser_gives_one_likelihood_ratio_at_the_largest_counts(seed):
    a, b, c, d = np.random.default_rng(seed).multinomial(10**11, [0.300015, 0.299985, 0.2, 0.2])
    model = ct.Multinomial({"a": a, "b": b, "c": c, "d": d})
    x, y = Decimal(int(a)), Decimal(int(b))
    exact = float((-x * (2 * x / (x + y)).ln() - y * (2 * y / (x + y)).ln()).exp())
    for text in ["a = b", "a <= b", "a <= b and c <= 0.9", "a = b, c >= 0.001, d >= 0.01"]:
        assert ct.likelihood_ratio(model, text) == close(exact, 1e-11)


@pytest.mark.parametrize("order", [["rare", "common"], ["common", "rare"]])
@pytest.mark.parametrize("edge", [1e-12, 1e-18])
def test_tiny_tails_do_not_depend_on_the_order_of_categories(order, edge):
    model = ct.Multinomial(pd.Series({"rare": 3, "common": 10**9})[order])
    text, posterior = f"rare <= {edge}", stats.beta(4, 10**9 + 1)
    assert ct.p_value(model, text) == close(stats.binom.sf(2, 10**9 + 3, edge), 1e-7)
    assert ct.p_value(model, f"rare = {edge}") == close(stats.binom.sf(2, 10**9 + 3, edge), 1e-7)
    assert ct.posterior_probability(model, text) == close(posterior.cdf(edge), 1e-9)
    assert ct.bayes_factor(model, text) == close(posterior.cdf(edge) / edge, 1e-9)
    assert ct.fbst_e_value(model, text) > posterior.cdf(edge)
    risks = ct.bayes_decision(model, {"mean": lambda theta: theta["rare"]}).risks
    assert risks["mean"] == close(posterior.mean(), 1e-8)


@pytest.mark.parametrize("counts", [[10**9, 10**9, 5, 0], [3, 7, 5, 0]])
@pytest.mark.parametrize("edge", [1e-9, 1e-15])
@pytest.mark.parametrize("relation", ["<=", "="])
def test_the_best_fit_when_the_last_cells_must_be_tiny(counts, edge, relation):
    # The empty cell gets nothing, which leaves a binomial.
    n = sum(counts)
    half = 5 * np.log(5 / n / edge) + (n - 5) * (np.log1p(-5 / n) - np.log1p(-edge))
    found = ct.likelihood_ratio(ct.Multinomial(counts), f"p3 + 2*p4 {relation} {edge}")
    assert found == close(np.exp(-half), 1e-10)


@pytest.mark.parametrize(
    ("table", "text"),
    [
        ([[10**9, 10**9, 0], [1, 2, 2]], "g1.p1 = g2.p1"),
        ([[1, 3 * 10**10, 1000], [0, 0, 1000]], "g1.p2 = g2.p3"),
        ([[0, 7, 3], [5, 0, 9]], "2*g1.p1 + g1.p2 >= 2*g2.p1 + g2.p2 + 0.5"),
        ([[0, 7, 3], [5, 0, 9]], "g1.p1 - g2.p1 = 0.3"),
        ([[4, 7, 3], [5, 0, 9]], "g1 = g2"),
        ([[4, 7, 3], [5, 1, 9]], "g1.p1 = 2*g1.p2, g1.p3 = g2.p1"),
    ],
)
def test_quick_fits_agree_with_the_general_optimiser(table, text):
    model = ct.Multinomial(table)
    needless = f"{text}, g2.p2 <= 0.99"
    assert model.deviance(text) == pytest.approx(model.deviance(needless), abs=1e-9)


@pytest.mark.parametrize("text", ["g1 = g2", "g1.p1 <= g2.p1", "g1.p2 >= g2.p2"])
def test_one_fit_gives_one_deviance_when_billions_sit_beside_a_few(text):
    table = [[2 * 10**10, 1], [0, 2]]
    rows, columns = np.sum(table, axis=1).tolist(), np.sum(table, axis=0).tolist()
    cells = [(x, rows[i] * columns[j]) for i, row in enumerate(table) for j, x in enumerate(row)]
    exact = 2 * sum(x * (Decimal(x) * sum(rows) / margins).ln() for x, margins in cells if x)
    assert ct.Multinomial(table).deviance(text) == close(float(exact), 1e-12)


def test_a_union_is_as_likely_as_its_best_piece():
    model = ct.Multinomial([30, 4, 12, 9])
    texts = ["p1 <= 0.2", "p1 <= 0.5, p2 >= 0.4", "p1 = p3 = p4", "p1 <= p3, p2 >= p4"]
    union = " or ".join(f"({text})" for text in texts)
    assert model.deviance(union) == close(min(map(model.deviance, texts)), 1e-12)


def test_uniformity_of_a_deck_can_be_accepted_within_a_margin():
    deck = ct.Multinomial(np.random.default_rng(0).multinomial(52_000, np.full(52, 1 / 52)))
    assert ct.three_way_test(deck, " = ".join(deck.space.names)) == "undecided"
    near = ", ".join(f"|{name} - 1/52| <= 0.01" for name in deck.space.names)
    assert ct.three_way_test(deck, near) == "accept"


def test_whole_rows_are_compared_cell_by_cell():
    eyes = ct.Multinomial({"Black": {"blue": 20, "brown": 68}, "Red": {"brown": 26, "blue": 17}})
    assert eyes.hypothesis("Black = Red") == eyes.hypothesis("Black.blue = Red.blue")


def test_the_tails_are_named_and_checked():
    assert "small-sample" in repr(ct.Multinomial([1, 2]))
    assert "chi-square" in repr(ct.Multinomial([1, 2], tails="chi-square"))
    with pytest.raises(ValueError, match="tails must be"):
        ct.Multinomial([1, 2], tails="chi2")


def test_a_table_writes_its_own_families():
    doses = ct.Multinomial({0: {"yes": 0, "no": 15}, 10: {"yes": 2, "no": 13}})
    assert doses.pairs() == ["`0` = `10`"] and doses.versus(0) == ["`10` = `0`"]
    assert doses.hypothesis(*doses.versus(0, "less", "yes")) == doses.hypothesis("10.no <= 0.no")
    assert ct.Multinomial({"a": 1, "b": 2}).versus("a", "greater") == ["b <= a"]
    for category in (None, "maybe"):
        with pytest.raises(ValueError, match="category"):
            doses.versus(0, "greater", category)


@pytest.mark.parametrize("text", ["p1 = p2 = p3 = 0.33", "p1 = 33.3%, p2 = 16.7%, p3 = 50.1%"])
def test_rounded_shares_are_not_rejected_for_their_rounding(text):
    with pytest.raises(ValueError, match="rounded shares"):
        ct.compare(ct.Multinomial([30, 35, 32]), [text])


def test_shares_that_sum_to_one_or_are_far_from_it_are_taken_as_written():
    model = ct.Multinomial([33, 33, 34])
    assert ct.p_value(model, "p1 = p2 = 0.33, p3 = 0.34") > 0.9
    assert ct.p_value(model, "p1 = p2 = 0.75") == 0


def test_draws_are_seeded_and_adjustable():
    def value(**options):
        return ct.posterior_probability(ct.Multinomial([5, 4, 3], **options), "p1 > p2")

    assert value() == value() != value(rng=1)
    assert value(draws=8) * 8 % 1 == 0


@pytest.mark.parametrize(
    ("counts", "text", "name"),
    [
        ([7, 3], "p1 = 0.5", "the exact binomial test"),
        ([7, 3], "0.1 <= p1 <= 0.2", "the exact binomial test, doubled"),
        ([[7, 3], [2, 9]], "g1 = g2", "Boschloo's exact test"),
        ([[2, 8], [10**7, 10**9]], "g1 = g2", "Fisher's exact test"),
        ([3, 5, 4], "p1 = 0.1, p2 = 0.3", "the exact multinomial test (mid-p)"),
        ([[8, 2, 1], [3, 6, 5]], "g1 = g2", "Fisher's exact test (mid-p)"),
        ([[9, 4, 3, 1, 6], [3, 8, 4, 5, 2], [2, 3, 9, 4, 4]], "g1 = g2 = g3", "simulated)"),
        ([[1, 9], [4, 6], [6, 4]], "g3.p1 + g2.p1 = 2*g1.p1", "the contrast's t statistic"),
        ([[7, 3], [2, 9]], "g1.p1 - g2.p1 <= 0.1", "corrected for small counts"),
        ([[310, 400, 290], [295, 405, 300]], "g1 = g2", "the likelihood-ratio (G) test"),
    ],
)
def test_each_test_says_its_name(counts, text, name):
    model = ct.Multinomial(counts)
    test = model.reporting.test(*model.hypothesis(text).pieces)
    assert test.name.endswith(name) and test.p_value == ct.p_value(model, text)


def test_the_likelihood_ratio_test_reports_g_and_its_degrees_of_freedom():
    table = [[310, 400, 290], [295, 405, 300]]
    model, g = ct.Multinomial(table), stats.chi2_contingency(table, lambda_="log-likelihood")
    test = model.reporting.test(*model.hypothesis("g1 = g2").pieces)
    assert [test.statistic, test.df, test.p_value] == pytest.approx([g.statistic, 2, g.pvalue])


def test_a_summary_of_events_estimates_the_difference_in_risk():
    trial = ct.Multinomial.from_events({"drug": 30, "placebo": 45}, 100)
    table = ct.summary(trial, ["drug = placebo", "placebo <= drug"])
    assert table.estimate.tolist() == pytest.approx([-0.15, 0.15])
    assert trial.pairs() == ["drug = placebo"]
    assert trial.versus("placebo", "less") == ["drug >= placebo"]
