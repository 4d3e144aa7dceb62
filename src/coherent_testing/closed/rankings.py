"""Who is best: intervals for ranks, and the letters that show which groups differ."""

import math
import string
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse, spatial, stats

from .._inputs import DEFAULT_SEED, between_zero_and_one, confidence
from .._logic.names import quote
from .._numerics import Array, Mask
from .._numerics.exceedance import threshold
from ..errors import Unsupported
from ..models.base import reporting_of
from ..models.estimates import Estimates
from ..models.means.paired import NO_SPREAD
from ..models.means.wald import t_below
from .bootstrap import DRAWS, Resamples, Statistics, draws_beyond, largest
from .discoveries import holm
from .summaries import both_ways, read_pairs, with_notes

MAX_RANKED = 500
METHODS = {
    "min-p": "the largest t statistic, simulated with the estimates' correlations",
    "bonferroni": "Holm's method",
    "bootstrap": "the largest t statistic in bootstrap resamples (Romano and Wolf)",
}


def ranks(
    model: Estimates,
    level: float = 0.95,
    *,
    local: Literal["min-p", "bonferroni", "bootstrap"] = "min-p",
) -> pd.DataFrame:
    """An interval for the true rank of each of up to 500 estimates, all holding at once.

    Rank 1 is the largest, so negate the data if less is better. For every pair, "the first is no
    larger" and "the second is no larger" are tested, stepping down (Mogstad, Romano, Shaikh and
    Wilhelm). The best rank is 1 plus the number shown to be larger, and the worst likewise.
    The possible winners are those whose best rank is 1. `plot_ranks` draws the table.

    Parameters
    ----------
    level
        The chance that every interval holds.
    local
        As in `closed_test`. Critical values come from 10,000 draws with a fixed seed.

    Examples
    --------
    >>> table = ranks(Estimates({"a": 3, "b": 9, "c": 8, "d": 1}, np.eye(4)))
    >>> list(table.index[table["best"] == 1]), table.loc["a", "best"].item()
    (['b', 'c'], 3)
    """
    if not isinstance(model, Estimates):
        raise TypeError(
            f"model must be Estimates, not {type(model).__name__}. For raw data, pass "
            "Estimates.from_groups(data), with paired=True if every row is one task or subject."
        )
    if local not in METHODS:
        raise ValueError(f"local must be one of {list(METHODS)}, not {local!r}.")
    alpha, names, law = 1 - confidence(level), model.space.names, model.sampling_law
    if not 2 <= (count := len(names)) <= MAX_RANKED:
        raise ValueError(f"ranks takes 2 to {MAX_RANKED} estimates, not {count:,}.")
    for name in names[1:]:
        model.hypothesis(f"{quote(name)} = {quote(names[0])}")  # refused if it cannot be estimated
    if local == "min-p" and (count == 2 or not law.trusts_correlations):
        local = "bonferroni"

    above, below, t, errors = _pairs(model)
    each = sparse.eye_array(count, format="csr")
    weights = sparse.diags_array(1 / errors, format="csr") @ (each[above] - each[below])
    assumed = reporting_of(model).assumptions
    if local == "bootstrap":
        resamples = Resamples(model)
        shown, assumed = _step_down(t, weights, resamples.t, alpha), resamples.assumptions
    elif local == "bonferroni":
        shown = _holm(t_below(law.df_of_pairs(), -t), alpha)
    else:
        scores = t if law.has_one_scale else threshold(t_below(law.df_of_pairs(), -t), math.inf)
        shown = _step_down(scores, weights, _simulated(model), alpha)

    columns = {
        "estimate": model.values,
        "rank": stats.rankdata(-model.values, "min").astype(int),
        "best": 1 + np.bincount(below[shown], minlength=count),
        "worst": count - np.bincount(above[shown], minlength=count),
    }
    table = pd.DataFrame(columns, index=list(names)).sort_values("rank", kind="stable")
    method = (
        f"With {100 * level:g}% confidence, every true rank lies between its best and its worst; "
        f"1 is the largest. Both directions of every pair were tested, stepping down by "
        f"{METHODS[local]}."
    )
    could_resample = model.observations and local != "bootstrap"
    advice = ' For skewed data, choose local="bootstrap".' if could_resample else ""
    return with_notes(table, [method, f"Assumes {assumed}.{advice}"])


def _pairs(model: Estimates) -> tuple[Array, Array, Array, Array]:
    """Each pair's larger and smaller estimate, and the t and standard error of their difference."""
    first, second = np.triu_indices(len(model.values), 1)
    errors = spatial.distance.pdist(model.likelihood.root)
    own = np.sqrt(model.covariance.diagonal())
    if (is_fixed := errors <= NO_SPREAD * (own[first] + own[second])).any():
        a, b = (model.space.names[side[is_fixed][0]] for side in (first, second))
        raise Unsupported(f"'{a}' - '{b}' has no standard error. Leave one of them out.")
    t = (model.values[first] - model.values[second]) / errors
    return np.where(t > 0, first, second), np.where(t > 0, second, first), np.abs(t), errors


def _holm(p: Array, alpha: float) -> Mask:
    """Each pair has a second hypothesis, which the estimates favour, so it is never rejected."""
    order = np.argsort(p)
    return holm(np.r_[p[order], np.ones(len(p))])[np.argsort(order)] < alpha


def _simulated(model: Estimates) -> Statistics:
    law, rng = model.sampling_law, np.random.default_rng(DEFAULT_SEED)
    root = model.likelihood.root
    noise = root @ rng.standard_normal((root.shape[1], DRAWS))
    if law.has_one_scale and np.isfinite(law.df):
        noise /= np.sqrt(rng.chisquare(law.df, DRAWS) / law.df)
    # Single precision halves the time, once a common error and the units are taken out.
    noise -= noise.mean(axis=0)
    unit = np.abs(noise).max()
    single = (noise / unit).astype(np.float32)
    return lambda weights, draws: (weights * unit).astype(np.float32) @ single[:, draws]


def _step_down(t: Array, weights: sparse.csr_array, statistics: Statistics, alpha: float) -> Mask:
    """Which t pass the critical value of the largest statistic among the hypotheses still kept."""
    tail = draws_beyond(alpha)
    upward, downward = largest(statistics, weights, np.arange(DRAWS))
    maxima, shown = np.maximum(upward, downward), np.zeros(len(t), bool)
    while (passed := t > np.partition(maxima, -tail)[-tail]).sum() > shown.sum():
        shown, is_stale = passed, upward > downward
        # Maxima only fall as hypotheses leave, so only those near the critical value matter.
        while is_stale[np.argpartition(maxima, -tail)[-tail:]].any():
            near = np.argsort(maxima)[-2 * tail :]
            near = near[is_stale[near]]
            upward[near] = largest(statistics, weights[~shown], near)[0]
            maxima, is_stale[near] = np.maximum(upward, downward), False
    return shown


def letters(pairs: pd.DataFrame, cutoff: float = 0.05) -> pd.Series:
    """The compact letter display of `closed_pairs` or a `summary` of pairs, largest first.

    Two groups share a letter exactly when their pair is not rejected, which does not show that they
    are equal. No letter can be taken from any group. After z and Z come a1, b1 and so on.

    >>> from coherent_testing import closed_pairs
    >>> letters(closed_pairs({"x": [1, 2, 3], "y": [3, 4, 5], "z": [5, 6, 7]})).to_dict()
    {'z': 'a', 'y': 'ab', 'x': 'b'}
    """
    both = both_ways(read_pairs(pairs)).dropna(subset="adjusted")
    names = both.groupby("a")["difference"].sum().sort_values(ascending=False, kind="stable").index
    if both.duplicated(["a", "b"]).any() or not 0 < len(both) == len(names) * (len(names) - 1):
        raise ValueError("pairs must have an adjusted value for every pair of its groups, once.")
    adjusted = both.pivot(index="a", columns="b", values="adjusted").loc[names, names].to_numpy()
    sets = _letter_sets(~(adjusted < between_zero_and_one(cutoff, "cutoff")))
    symbols = [string.ascii_letters[i % 52] + str(i // 52 or "") for i in range(len(sets))]
    words = ["".join(compress(symbols, is_member)) for is_member in sets.T]
    return pd.Series(words, names.rename("group"), name="letters")


def _letter_sets(alike: Mask) -> Mask:
    """Rows of groups that are all alike, such that every group and every alike pair is in one."""
    sets, shared = [], np.zeros(alike.shape, int)  # how many letters each pair shares
    while len(apart := np.argwhere(alike & (shared == 0))):
        members = np.isin(np.arange(len(alike)), apart[0])
        for group in np.flatnonzero(alike[members].all(axis=0)):
            members[group] = alike[group, members].all()
        sets.append(members)
        shared += np.outer(members, members)
    for members in sets:  # take a letter from each group that can spare it
        for group in np.flatnonzero(members):
            others = members & (np.arange(len(alike)) != group)
            if (shared[group, members] > 1).all():
                shared[group, members] -= 1
                shared[others, group] -= 1
                members[group] = False
    return np.array([members for members in sets if members.any()])
