import pytest
from hypothesis import given
from hypothesis import strategies as st

from jevctl.llm.tournament import tournament


@given(st.lists(st.floats(1e-6, 1), max_size=200), st.integers(4, 52))
def test_consistent_odds_are_recovered_exactly_from_small_chunks(weights, size):
    def weigh(chunk):
        assert 2 <= len(chunk) <= size
        return chunk

    assert tournament(weights, size, weigh) == pytest.approx([weight / sum(weights) for weight in weights])


def test_the_best_two_of_each_chunk_go_on_and_the_final_decides():
    rounds = {"abc": [0.4, 0.25, 0.35], "def": [0, 1, 0], "acde": [0, 0.6, 0.4, 0]}
    shares = tournament("abcdef", 4, lambda chunk: rounds["".join(chunk)])
    assert sum(shares) == pytest.approx(1)
    assert [share / shares[2] for share in shares] == pytest.approx([0, 1 / 3, 1, 2 / 3, 0, 0])


def test_chunks_too_small_to_narrow_the_field_are_refused():
    with pytest.raises(ValueError, match="narrow"):
        tournament([1, 2, 3, 4], 3, list)
