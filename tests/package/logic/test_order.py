"""Implication among many hypotheses, most of them unrelated."""

import tracemalloc
from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_hypotheses import about

import coherent_testing as ct
from coherent_testing._logic import solver
from coherent_testing._logic.order import comparable, separate

TEXTS = st.one_of(about([q], [0, 1]) for q in ["a", "b", "c", "c - d", "e", "e - e"])
WHERES = [None, "a >= 0, a + b = 1, e > 0", "(a = 0 or a = 1) and c <= e"]


@given(st.lists(TEXTS, min_size=2, max_size=5, unique=True), st.sampled_from(WHERES))
def test_splitting_a_family_changes_no_answer(texts, where):
    space = ct.Space(*"abcdef", where=where)
    family = [space.hypothesis(text) for text in texts]
    result = ct.audit(dict.fromkeys(texts, 1), space=space)
    assert result.implies.tolist() == [[a <= b for b in family] for a in family]
    pairs = list(combinations(family, 2))
    assert result.nested_pairs == sum(a <= b or b <= a for a, b in pairs)
    closed = all((a & b).is_empty or (a & b) in family for a, b in pairs)
    assert result.closed_under_intersection == closed


QUANTITIES = ["a", "b", "a - b", "b - c", "c - d", "a - c", "d - e", "a + c - d", "e - f", "f"]


@settings(max_examples=30)
@given(st.lists(st.sampled_from(QUANTITIES).flatmap(lambda q: about([q], [0, 1])), max_size=3))
def test_comparing_only_neighbours_changes_no_answer(more):
    chain = [f"{q} <= 0" for q in QUANTITIES] + [f"f = g{i}" for i in range(30)]
    texts = list(dict.fromkeys([*chain, "a = b, b = c", *more]))
    result = ct.audit(dict.fromkeys(texts, 1))
    family, kept = result.hypotheses, [*range(len(QUANTITIES) + 1), *range(len(chain), len(texts))]
    assert len(comparable(family)) > len(separate(family))
    for i, j in product(range(len(chain), len(texts)), kept):
        assert result.implies[i, j] == (family[i] <= family[j])
        assert result.implies[j, i] == (family[j] <= family[i])


def test_a_union_can_be_implied_without_one_of_its_parameters():
    texts = ["a <= 0", "a + b <= 0 or a - b <= 0", *(f"b = g{i}" for i in range(9))]
    assert ct.audit(dict.fromkeys(texts, 1)).nested_pairs == 1


def test_too_many_related_hypotheses_are_refused():
    names = [f"x{i}" for i in range(5100)]
    with pytest.raises(ValueError, match="past the limit"):
        ct.audit(dict.fromkeys([" + ".join(names) + " = 0", *(f"{x} = 0" for x in names)], 1))


def test_the_space_can_relate_parameters():
    space = ct.Space(*"abcd", where="a + b = 1")
    family = [space.hypothesis(text) for text in ["a = 0", "c = 0", "b = 1", "d = 0"]]
    assert [members for members, _ in separate(family)] == [[0, 2], [1], [3]]


def test_memory_grows_in_proportion_to_unrelated_hypotheses():
    def peak(count):
        values = {f"x{i} = 0": 0.5 for i in range(count)} | {"x0 <= 0": 0.1}
        tracemalloc.start()
        assert "1 of 1 nested pair" in str(ct.audit(values))
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    peak(10)
    assert peak(750) < 8 * peak(150)


@pytest.mark.parametrize("where", [None, "shares"])
def test_a_union_of_half_spaces_needs_no_limit_and_no_solver(where, monkeypatch):
    names = [f"p{i}" for i in range(100)]
    shares = ", ".join([*(f"{name} >= 0" for name in names), " + ".join(names) + " = 1"])
    space = ct.Space(names, where=where and shares)
    assert space.dimension >= 99
    monkeypatch.setattr(solver, "_solver", None)
    assert len((~space.hypothesis(" = ".join(names))).raw_pieces) == 2 * 99


@given(about(["a", "b", "c", "a - b", "a + 2*c"], [-1, 0, 0.5, 1, 2]))
def test_pieces_of_a_simplex_have_volume_only_when_they_should(text):
    shares = ct.Space(*"abc", where="a >= 0, b >= 0, c >= 0, a + b + c = 1")
    found = shares.hypothesis(text)
    assert bool(found.raw_pieces) != found.is_empty
    assert any(piece.flat == shares.flat for piece in found.raw_pieces) == found.has_interior
