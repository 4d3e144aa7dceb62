"""Draw how groups compare: a grid of adjusted p-values, and intervals for differences or ranks."""

import math

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from .palette import INK, NEUTRAL

MOST_WITH_NUMBERS = 9
MOST_NAMES = 30
MOST_INTERVALS = 66
MOST_RANKED_NAMES = 50


def plot_grid(both: pd.DataFrame, cutoff: float, ax: Axes | None) -> Axes:
    """`both` has each pair twice, once in each order."""
    if both.duplicated(["a", "b"]).any():
        raise ValueError("pairs has two rows for one pair. Choose one, or use kind='intervals'.")
    square = both.pivot(index="a", columns="b", values="adjusted")
    # The means that fit the differences, also if only some pairs are there.
    links, sums = square.notna().to_numpy(float), both.groupby("a")["difference"].sum()
    means = np.linalg.lstsq(np.diag(links.sum(axis=1)) - links, sums[square.index])[0]
    names = list(square.index[np.argsort(means, kind="stable")])
    square = square.loc[names, names]
    grid = np.where(np.tri(len(names) - 1), square.to_numpy()[1:, :-1], np.nan)
    if ax is None:
        ax = plt.subplots(figsize=(5.6, 4.2), layout="constrained")[1]
    rejected = np.ma.masked_where(np.isnan(grid), grid < cutoff)
    few = len(names) <= MOST_WITH_NUMBERS
    colours, gap = ListedColormap(["#E5E7EB", INK]), 2 if few else 0
    ax.pcolormesh(rejected, cmap=colours, vmin=0, vmax=1, edgecolor="white", linewidth=gap)
    for i, j in np.argwhere(~np.isnan(grid) & few):
        colour = "white" if rejected[i, j] else INK
        text = "<0.001" if grid[i, j] < 0.001 else f"{grid[i, j]:.3f}"
        ax.text(j + 0.5, i + 0.5, text, ha="center", va="center", color=colour, fontsize=10)
    every = math.ceil(len(names) / MOST_NAMES)
    places = np.arange(len(grid))[::every] + 0.5
    upright = few and sum(map(len, names)) < 50
    ax.set_xticks(places, names[:-1:every], rotation=0 if upright else 90, parse_math=False)
    ax.set_yticks(places, names[1::every], parse_math=False)
    ax.set_ylim(len(grid), 0)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    title = f"Adjusted p-values; dark ones are below {cutoff:g}."
    ax.set_title(f"{title}\nEstimates rise from left to right.", fontsize=10, color=INK)
    return ax


def plot_intervals(pairs: pd.DataFrame, cutoff: float, ratios: bool, ax: Axes | None) -> Axes:
    if not 1 <= len(pairs) <= MOST_INTERVALS:
        raise ValueError(
            f"pairs has {len(pairs):,} rows, and 1 to {MOST_INTERVALS} intervals fit in a plot. "
            "Choose some rows, or use kind='grid'."
        )
    if ax is None:
        ax = plt.subplots(figsize=(5.6, 1.3 + 0.27 * len(pairs)), layout="constrained")[1]
    rows, rejected = np.arange(len(pairs)), (pairs["adjusted"] < cutoff).to_numpy()
    colours = np.where(rejected, INK, NEUTRAL).tolist()
    null, sign, scale = (1, "/", "log") if ratios else (0, "−", "linear")
    ax.set_xscale(scale)
    ax.axvline(null, color=NEUTRAL, linestyle="--", linewidth=1)
    # An interval with no limit on one side runs to the edge.
    ends = pairs[["low", "high", "difference"]].to_numpy()
    finite = ends[np.isfinite(ends) & (ends > (0 if ratios else -np.inf))]
    ax.update_datalim(np.c_[finite, np.zeros_like(finite)])
    ax.autoscale_view()
    low, high = ends[:, :2].clip(*ax.set_xlim(ax.get_xlim())).T
    ax.hlines(rows, low, high, colors=colours, linewidths=np.where(rejected, 2, 1))
    faces = np.where(rejected, INK, "white").tolist()
    ax.scatter(pairs["difference"], rows, c=faces, edgecolors=colours, zorder=3)
    names = [f"{a} {sign} {b}" for a, b in zip(pairs["a"], pairs["b"], strict=True)]
    ax.set_yticks(rows, names, parse_math=False)
    ax.set(ylim=(len(pairs) - 0.4, -0.6), xlabel="ratio" if ratios else "difference")
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "top", "right"]].set_visible(False)
    title = f"Simultaneous intervals; filled ones are rejected at {cutoff:g}."
    ax.set_title(title, fontsize=10, color=INK)
    return ax


def plot_ranks(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw the intervals of `ranks`, or of some of its rows, with the possible winners filled."""
    if not {"rank", "best", "worst"} <= set(getattr(table, "columns", ())) or table.empty:
        raise TypeError("table must be the result of ranks(model), or some of its rows.")
    rows, every = np.arange(len(table)), math.ceil(len(table) / MOST_RANKED_NAMES)
    if ax is None:
        ax = plt.subplots(figsize=(5.6, 1.3 + 0.2 * len(rows[::every])), layout="constrained")[1]
    may_win = (table["best"] == 1).to_numpy()
    colours, faces = (np.where(may_win, INK, other).tolist() for other in (NEUTRAL, "white"))
    ax.hlines(rows, table["best"], table["worst"], colors=colours, linewidths=2 / every)
    ax.scatter(table["rank"], rows, 30 / every, c=faces, edgecolors=colours, zorder=3)
    ax.set_yticks(rows[::every], list(map(str, table.index[::every])), parse_math=False)
    ax.set(ylim=(len(rows) - 0.4, -0.6), xlabel="rank (1 is the largest)")
    ticks = MaxNLocator(integer=True, steps=[1, 2, 5, 10]).tick_values(1, table["worst"].max())
    ax.set_xticks(np.unique(np.clip(ticks, 1, None)[ticks <= table["worst"].max()]))
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "top", "right"]].set_visible(False)
    ax.set_title("Possible ranks; those filled could be first.", fontsize=10, color=INK)
    return ax
