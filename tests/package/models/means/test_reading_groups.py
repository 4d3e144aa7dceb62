"""Types and arguments decide what is a group."""

from io import StringIO

import numpy as np
import pandas as pd
import polars as pl
import pytest

import coherent_testing as ct

read = ct.Estimates.from_groups
GROUPS = {"a": [4.1, 5.2, 6.0, 4.4], "b": [7.5, 6.1], "c": [1.0, 2.5, 2.0]}
WIDE = "a,b,c\n4.1,7.5,1.0\n5.2,,2.5\n6.0,6.1,2.0\n4.4,,\n"
LONG = {"kind": [k for k in GROUPS for _ in GROUPS[k]], "y": sum(GROUPS.values(), [])}
NAMED = {"group": "kind", "value": "y"}


@pytest.mark.parametrize(
    ("table", "arguments"),
    [
        (pd.read_csv(StringIO(WIDE)), {"paired": False}),
        (pd.read_csv(StringIO(WIDE + ",,\n"), dtype=str, keep_default_na=False), {"paired": False}),
        (pd.read_csv(StringIO(WIDE), dtype_backend="pyarrow"), {"paired": False}),
        (pl.read_csv(StringIO(WIDE)), {"paired": False}),
        (pd.DataFrame(LONG), {}),
        (pd.DataFrame(LONG, dtype=object), {}),
        (pd.DataFrame(LONG).reindex(range(11)), {}),
        (pd.DataFrame(LONG).astype({"kind": "category"})[["y", "kind"]], {}),
        (pd.DataFrame(LONG).groupby("kind", as_index=False)["y"], {}),
        (pl.DataFrame(LONG), {}),
        (pd.DataFrame(LONG).assign(id=range(9), note=None), NAMED),
        (pd.DataFrame(LONG).astype(str), NAMED),
        (pl.DataFrame(LONG).to_arrow(), NAMED),
        (LONG, NAMED),
    ],
)
def test_every_form_gives_the_same_means(table, arguments):
    found = read(table, **arguments).to_frame()
    assert list(found.index) == list(GROUPS)
    assert found["estimate"].tolist() == pytest.approx([np.mean(g) for g in GROUPS.values()])
    errors = [np.std(g, ddof=1) / len(g) ** 0.5 for g in GROUPS.values()]
    assert found["standard_error"].tolist() == pytest.approx(errors)


@pytest.mark.parametrize("heading", ["dose", "group", "patient", "id", "Unnamed: 0", "x"])
@pytest.mark.parametrize("column", [[1, 1, 2, 2], [1, 2, 1, 2], [0, 1, 0, 0]])
def test_neither_heading_nor_values_settle_a_numeric_table(heading, column):
    table = pd.DataFrame({heading: column, "y": [130, 171, 152, 120]})
    with pytest.raises(ValueError, match=f"(?s)group='{heading}', value='y'.*paired=False.*=True"):
        read(table)
    assert read(table, paired=False).values == pytest.approx(table.mean())
    by_label = read(table, True, group=heading, value="y")
    assert by_label.values == pytest.approx(table.groupby(heading)["y"].mean())


def test_an_array_offers_both_readings():
    array = np.arange(6.0).reshape(2, 3) ** 2
    for arguments in ({}, {"paired": False}):
        with pytest.raises(ValueError, match=r"list\(a\).*list\(a\.T\)"):
            read(array, **arguments)
    assert read(list(array)).values == pytest.approx(array.mean(axis=1))
    assert read(array, paired=True).values == pytest.approx(array.mean(axis=0))


@pytest.mark.parametrize("slip", ["A", "a ", " a"])
def test_two_spellings_of_a_label_are_both_shown(slip):
    table = pd.DataFrame(LONG)
    table.loc[:1, "kind"] = slip
    for given in (table, table.groupby("kind")["y"], {**GROUPS, slip: [1, 2]}):
        with pytest.raises(ValueError) as refusal:
            read(given)
        assert "'a'" in str(refusal.value) and repr(slip) in str(refusal.value)


SUBJECTS = pd.DataFrame({"name": list("pqr"), "u": [1, 2, 4], "v": [2, 5, 5]})


@pytest.mark.parametrize(
    ("given", "arguments", "advice"),
    [
        (SUBJECTS, {}, "group='name', value='v'"),
        (SUBJECTS, {"paired": True}, r"set_index\('name'\)"),
        (SUBJECTS, {"paired": False}, r"set_index\('name'\)"),
        (SUBJECTS, {"group": "name"}, r"value=None.*\['name', 'u', 'v'\]"),
        (SUBJECTS, {"group": "Name", "value": "u"}, r"group='Name'.*\['name', 'u', 'v'\]"),
        (SUBJECTS[["u"]], {}, "only the column 'u'.*paired=False.*reset_index"),
        (SUBJECTS[:0], {}, "empty"),
        (SUBJECTS[["u", "v"]], {"paired": True, "equal_var": True}, "marginal_means"),
        (SUBJECTS[["u", "v"]], {"paired": "yes"}, "True or False"),
        (SUBJECTS[["u", "v"]].set_axis([7, 7, 8]), {"paired": True}, "rows are called '7'"),
        (SUBJECTS.set_index("name").replace(4, np.nan), {"paired": True}, "'r'.*'u'.*dropna"),
        (GROUPS, {"paired": True}, "row '2' has no value for 'b'"),
        (pd.DataFrame({"u": [1, "2,5"], "v": [1, 2]}), {"paired": False}, "'u'.*'2,5'"),
        (pd.DataFrame(LONG), {**NAMED, "paired": True}, "pivot.*columns='kind', values='y'"),
        (pd.DataFrame(LONG).groupby("kind")["y"], {"paired": True}, "pivot"),
        (pd.DataFrame(LONG).replace("b", " "), {}, "'kind' is missing in 2 rows"),
        (pd.DataFrame(LONG).replace(5.2, np.nan), {}, r"group 'a'.*missing.*dropna\(\)"),
        ([[1, 2], [3, 5]], NAMED, "columns of a table"),
    ],
)
def test_a_refusal_says_what_to_write(given, arguments, advice):
    with pytest.raises((ValueError, TypeError), match=advice):
        read(given, **arguments)


@pytest.mark.parametrize("form", ["long", "dict", "wide", "paired"])
def test_too_many_groups_are_refused(form):
    values = np.random.default_rng(0).normal(size=(30_000, 2))
    given, arguments = {
        "long": lambda: ({"kind": np.arange(60_000) // 2, "y": values.ravel()}, NAMED),
        "dict": lambda: (dict(enumerate(values)), {}),
        "wide": lambda: (pd.DataFrame(values.T), {"paired": False}),
        "paired": lambda: (values.T, {"paired": True}),
    }[form]()
    with pytest.raises(ValueError, match="30,000 groups, past the limit of 5,000"):
        read(given, **arguments)


def test_a_printed_model_shows_the_sizes():
    rows = [line.split()[:2] for line in repr(read(GROUPS)).splitlines()[2:5]]
    assert rows == [["a", "4"], ["b", "2"], ["c", "3"]]


def test_a_model_in_place_of_groups_is_sent_to_summary():
    with pytest.raises(TypeError, match="use summary"):
        ct.closed_pairs(read(GROUPS))


WEIGHTS = pd.DataFrame({"dose": [1, 1, 2, 2], "weight": [1.0, 3.0, 4.0, 8.0]})


@pytest.mark.parametrize(
    "groups",
    [
        {1: [1, 3], 2: (4, 8)},
        {1.0: np.array([1, 3]), 2.0: pd.Series([4, 8], dtype="Int64")},
        WEIGHTS.groupby("dose")["weight"],
        WEIGHTS.astype({"dose": "category"}).groupby("dose")["weight"],
    ],
)
def test_every_form_of_groups_is_the_same_model(groups):
    model = ct.Estimates.from_groups(groups, equal_var=True)
    assert model.space.names == ("1", "2")
    assert (model.values.tolist(), model.df) == ([2, 6], 2)
    assert model.covariance == pytest.approx(2.5 * np.eye(2))


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        ({"a": [1, 2], "b": []}, "group 'b' is empty"),
        ({"a": [1, np.nan], "b": [1, 2]}, "group 'a'.*missing"),
        ({"a": [0.1] * 3, "b": [2, 2]}, "variance is zero"),
        (WEIGHTS.groupby("dose"), "pick one column"),
        (
            WEIGHTS.weight.groupby([1, 1, 2, None]),
            "label is missing",
        ),
    ],
)
def test_bad_samples_name_their_cause(groups, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        read(groups)
