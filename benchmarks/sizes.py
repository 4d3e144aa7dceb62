"""How often tests on counts reject a true hypothesis, and a false one beside the usual tests.

Every table likelier than one in a billion is listed, and those left out count as rejections. A row
gives the worst of the true shares that were tried. Only the rows marked so are simulated.
"""

import itertools
from functools import cache, partial

import numpy as np
from scipy import stats

import coherent_testing as ct

LEVELS = np.array([0.05, 0.01, 0.001, 0.0001])
NEGLIGIBLE = 1e-9
RUNS = 2000


def outcomes(size, shares):
    """The likely counts of one group, and their probabilities."""
    low, high = stats.binom.interval(1 - NEGLIGIBLE, size, shares[:-1])
    heads = np.array(list(itertools.product(*map(range, low.astype(int), high.astype(int) + 1))))
    counts = np.column_stack([heads, size - heads.sum(axis=1)])
    counts = counts[counts[:, -1] >= 0]
    return list(map(tuple, counts.tolist())), stats.multinomial.pmf(counts, size, shares)


def rate(test, sizes, shares, negligible=NEGLIGIBLE):
    """The chance that a test of a table rejects, at each level."""
    counts, chances = zip(*map(outcomes, sizes, shares), strict=True)
    kept = np.zeros(len(LEVELS))
    for table, parts in zip(itertools.product(*counts), itertools.product(*chances), strict=True):
        if (chance := np.prod(parts)) > negligible:
            kept += chance * (test(table) > LEVELS)
    return np.maximum(1 - kept, 0)


def ours(measure, text):
    return cache(lambda table: measure(ct.Multinomial(table), text))


def coins(*chances):
    return [(p, 1 - p) for p in chances]


def point(shares):
    rows = enumerate(shares, start=1)
    return ", ".join(f"g{g}.p{i} = {p}" for g, row in rows for i, p in enumerate(row[:-1], 1))


def designs():
    """A measure, its hypothesis, the groups' sizes, and true shares that satisfy it."""
    common, rare = np.linspace(0.02, 0.98, 49), np.linspace(0.0005, 0.012, 24)
    for sizes, chances in [
        ((5, 5), common),
        ((20, 20), common),
        ((8, 60), common),
        ((80, 80), 10 * rare),
        ((100, 2000), rare),
        ((10, 5000), [0.004, 0.005, 0.008]),
    ]:
        for relation in ("=", "<=", ">="):
            yield ct.p_value, f"g1.p1 {relation} g2.p1", sizes, [coins(p, p) for p in chances]
    yield ct.p_value, "g1.p1 >= g2.p1", (10, 5000), [coins(p, p) for p in (0.21, 0.24, 0.26)]
    for sizes in [(10, 10), (30, 30), (8, 60)]:
        for relation in ("=", "<=", ">="):
            shifted = [coins(p + 0.1, p) for p in np.linspace(0, 0.9, 46)]
            yield ct.p_value, f"g1.p1 - g2.p1 {relation} 0.1", sizes, shifted
    for sizes in [(300, 300), (100, 1000)]:
        for relation in ("=", "<=", ">="):
            yield ct.p_value, f"g1.p1 {relation} 2*g2.p1", sizes, [coins(2 * p, p) for p in rare]
    bent = [coins(p + d, p, p - d) for p in common[::2] for d in (0, min(p, 1 - p) / 2)]
    yield ct.p_value, "g1.p1 + g3.p1 <= 2*g2.p1", (8, 8, 8), bent
    equal = [coins(p, p, p) for p in common]
    yield ct.p_value, "g1.p1 = g2.p1 = g3.p1", (4, 8, 20), equal
    yield ct.p_value, "g1.p1 <= g2.p1 <= g3.p1", (6, 6, 6), equal
    alleles = [
        [(q * p, 2 * (1 - q) * p, 1 - (2 - q) * p) for q in pair]
        for p in common[:25]
        for pair in itertools.product((0.02, 0.4, 0.98), repeat=2)
    ]
    yield ct.p_value, "2*g1.p1 + g1.p2 = 2*g2.p1 + g2.p2", (6, 10), alleles
    twice = [
        [(2 * p, 2 * q, 1 - 2 * p - 2 * q), (p, q, 1 - p - q)]
        for p in common[:12]
        for q in common[:12]
    ]
    yield ct.p_value, "g1.p1 = 2*g2.p1, g1.p2 = 2*g2.p2", (7, 7), twice
    for sizes, shares in [
        ((1000,), coins(0.003)),
        ((1000,), coins(0.0025)),
        ((96,), coins(0.02)),
        ((15,), [(0.3, 0.3, 0.4)]),
        ((50,), [(0.1, 0.3, 0.6)]),
        ((1000,), [(0.003, 0.004, 0.993)]),
        ((6, 6), coins(0.5, 0.5)),
        ((20, 20), coins(0.2, 0.2)),
        ((10, 5000), coins(0.3, 0.004)),
    ]:
        yield ct.s_value, point(shares), sizes, [shares]


def simulated_designs():
    """A name, the groups' sizes, their common shares, and a hypothesis that is then true."""
    for name, total, shares in [
        ("200 counts in 100 equal cells", 200, np.full(100, 0.01)),
        ("40 cells that expect 0.5, and one 180", 200, np.r_[[0.0025] * 40, 0.9]),
        ("20 cells that expect 0.05, and three 33", 100, np.r_[[0.0005] * 20, [0.33] * 3]),
    ]:
        yield name, [total], shares, point([shares])
    yield "4 by 4, sparse and unequal", [5, 10, 20, 60], [0.05, 0.15, 0.3, 0.5], "g1 = g2 = g3 = g4"
    yield "3 by 4, 15 a cell", [60] * 3, [0.25] * 4, "g1 = g2 = g3"
    yield "600 against 600", [600, 600], [0.5, 0.5], "g1.p1 <= g2.p1"
    slope = " + ".join(f"{2 * g - 11}*g{g}.p1" for g in range(1, 11))
    yield "a trend over ten groups of five", [5] * 10, [0.5, 0.5], f"{slope} = 0"


def percentages(rates):
    return {
        f"at {100 * a:g}%": f"{round(100 * r, 4):.2g}%" for a, r in zip(LEVELS, rates, strict=False)
    }


def size_rows():
    for measure, text, sizes, truths in designs():
        test = ours(measure, text)
        worst = np.max([rate(test, sizes, shares) for shares in truths], axis=0)
        yield {"size of": measure.__name__, "for": f"`{text}`", "n": str(sizes)} | percentages(
            worst
        )
    for name, sizes, shares, text in simulated_designs():
        tables = np.random.default_rng(0).multinomial(sizes, shares, (RUNS, len(sizes)))
        models = [ct.Multinomial(table) for table in tables]
        null = models[0].hypothesis(text)
        for measure in (ct.p_value, ct.s_value):
            values = np.array([measure(model, null) for model in models])
            rates = (values[:, None] <= LEVELS[:2]).mean(axis=0)
            yield {"simulated size of": measure.__name__, "for": name} | percentages(rates)


def pearson(table):
    table = np.array(table)
    return stats.chi2_contingency(table[:, table.any(axis=0)]).pvalue


def power_rows():
    two_by_two = {
        "fisher_exact": lambda table: stats.fisher_exact(table).pvalue,
        "boschloo_exact": lambda table: stats.boschloo_exact(np.transpose(table), n=8).pvalue,
        "barnard_exact": lambda table: stats.barnard_exact(np.transpose(table), n=8).pvalue,
        "chi2_contingency": pearson,
    }
    binomial = {"binomtest": lambda table: stats.binomtest(table[0][0], 96, 0.02).pvalue}
    rows = "g1.p1 = g2.p1, g1.p2 = g2.p2"
    for measure, text, sizes, shares, peers in [
        (ct.p_value, "g1.p1 = g2.p1", (15, 15), coins(0.2, 0.6), two_by_two),
        (ct.p_value, "g1.p1 = g2.p1", (80, 80), coins(0.005, 0.08), two_by_two),
        (ct.p_value, "g1.p1 = g2.p1", (10, 100), coins(0.3, 0.04), two_by_two),
        (
            ct.p_value,
            rows,
            (12, 12),
            [(0.6, 0.3, 0.1), (0.2, 0.3, 0.5)],
            {"chi2_contingency": pearson},
        ),
        (ct.s_value, "g1.p1 = 0.02", (96,), coins(0.07), binomial),
    ]:
        power = partial(rate, sizes=sizes, shares=shares, negligible=1e-6)
        found = [f"{name} {power(peer)[0]:.3f}" for name, peer in peers.items()]
        yield {
            "power at 5% of": measure.__name__,
            "for": f"`{text}`",
            "n": str(sizes),
            "ours": f"{power(ours(measure, text))[0]:.3f}",
            "SciPy": ", ".join(found),
        }


def trend(doses, sizes):
    """No trend over the doses, as a hypothesis, and Cochran and Armitage's test of it."""
    weights = sizes * (np.multiply(doses, sum(sizes)) - np.dot(doses, sizes))

    def cochran_armitage(table):
        pooled = table[:, 0].sum() / sum(sizes)
        variance = pooled * (1 - pooled) * (weights**2 / sizes).sum()
        return stats.chi2.sf((weights @ (table[:, 0] / sizes)) ** 2 / (variance or 1), 1)

    return " + ".join(f"{w}*g{g}.p1" for g, w in enumerate(weights, 1)), cochran_armitage


def ratings(levels):
    """A difference of mean ratings, and the permutation test of it."""

    def permutation(table):
        drawn = stats.random_table(table.sum(axis=1), table.sum(axis=0)).rvs(4000, random_state=0)
        sums, seen = drawn[:, 0] @ range(levels), table[0] @ range(levels)
        return 2 * min(np.mean(sums >= seen), np.mean(sums <= seen))

    return " + ".join(f"{i}*g1.p{i} - {i}*g2.p{i}" for i in range(1, levels + 1)), permutation


def scored_designs():
    """A name, a contrast and its usual test, the groups' sizes, a null truth and a false one."""
    for doses, sizes, null, risks in [
        (range(5), [10] * 5, 0.35, np.linspace(0.15, 0.65, 5)),
        (range(6), [4] * 6, 0.3, np.linspace(0.1, 0.8, 6)),
        ([0, 1, 3, 10], [40, 20, 12, 6], 0.15, [0.08, 0.12, 0.22, 0.6]),
        (range(3), [60, 60, 60], 0.03, [0.01, 0.05, 0.12]),
        (range(3), [7, 300, 300], 0.25, [0.1, 0.2, 0.3]),
    ]:
        truths = coins(*[null] * len(sizes)), coins(*risks)
        yield f"trend over {list(doses)}", *trend(doses, sizes), sizes, *truths
    for sizes, first, second in [
        ([20, 20], [0, 0.1, 0.25, 0.4, 0.25], [0, 0, 0.1, 0.4, 0.5]),
        ([7, 7], [0.4, 0.3, 0.2, 0.1], [0.05, 0.15, 0.3, 0.5]),
        ([6, 35], [0.1, 0.1, 0.2, 0.3, 0.3], [0.35, 0.35, 0.15, 0.1, 0.05]),
        ([15, 45], [0.8, 0.12, 0.05, 0.03], [0.45, 0.2, 0.2, 0.15]),
        ([12, 9], [0.3, 0.2, 0.2, 0.1, 0.1, 0.05, 0.05], [0.05, 0.05, 0.1, 0.1, 0.2, 0.2, 0.3]),
    ]:
        yield f"{len(first)} ratings", *ratings(len(first)), sizes, [first] * 2, [first, second]
    wide, narrow = [0.4, 0.1, 0, 0.1, 0.4], [0, 0.2, 0.6, 0.2, 0]
    yield "5 ratings, unequal spreads", *ratings(5), [8, 30], [wide, narrow], None
    rare = coins(*[0.03] * 4), coins(0.01, 0.04, 0.08, 0.14)
    yield "trend over [0, 1, 2, 3]", *trend(range(4), [45] * 4), [45] * 4, *rare


def p_and_side(table, contrast):
    """The two-sided p-value, and whether the data lie above the contrast's null value."""
    model = ct.Multinomial(table)
    deviance = model.deviance(contrast)
    # A small deviance is far from rejection, and a bootstrap of it would take most of the time.
    p = ct.p_value(model, contrast) if deviance > 1 else 1.0
    return p, p < 1 and model.deviance(contrast.text.replace("=", "<=")) > 0


def scored_rows():
    rng = np.random.default_rng(0)
    for name, text, usual, sizes, null, false in scored_designs():
        row = {"simulated at 5%": name, "n": str(sizes)}
        for what, shares, runs in [("size", null, RUNS), ("power", false, RUNS // 4)]:
            if shares is None:
                continue
            tables = rng.multinomial(sizes, shares, (runs, len(sizes)))
            contrast = ct.Multinomial(tables[0]).hypothesis(f"{text} = 0")
            p, above = np.transpose([p_and_side(table, contrast) for table in tables])
            row[what] = f"{np.mean(p <= 0.05):.3f}"
            row[f"usual {what}"] = f"{np.mean([usual(table) <= 0.05 for table in tables]):.3f}"
            if what == "size":  # a one-sided p-value is half the two-sided one
                worst = max(np.mean((p <= 0.1) & (above == side)) for side in (0, 1))
                row["one-sided size"] = f"{worst:.3f}"
        yield row


def rare_trend_rows():
    """A false null, and three true ones. Only the first of those makes all the groups alike."""
    sizes = [60] * 3
    contrast, usual = trend(range(3), sizes)
    test = ours(ct.p_value, f"{contrast} = 0")
    for risks in [(0.01, 0.05, 0.12), (0.06, 0.06, 0.06), (0.06, 0.03, 0.06), (0.06, 0.01, 0.06)]:
        rejected = partial(rate, sizes=sizes, shares=coins(*risks), negligible=1e-7)
        yield {
            "trend rejected at 5%, for risks": str(risks),
            "ours": f"{rejected(test)[0]:.3f}",
            "Cochran-Armitage": f"{rejected(lambda table: usual(np.array(table)))[0]:.3f}",
        }


def rows():
    yield from size_rows()
    yield from power_rows()
    yield from scored_rows()
    yield from rare_trend_rows()
