import pytest

from mddb.names import has_words, shared_prefix, some, vocabulary, words


@pytest.mark.parametrize(
    ("name", "term", "found"),
    [
        ("cortex_a53_load1", "load", True),
        ("cortex_a53_preload", "load", False),
        ("WriteFDiv32", "div", True),
        ("ADDrr", "add", True),
        ("x_alu_shift_reg", "alu_shift", True),
        ("x_shift_alu", "alu_shift", False),
    ],
)
def test_words(name, term, found):
    assert has_words(name, words(term)) == found
    assert not found or set(words(term)) <= vocabulary([name])


def test_a_prefix_ends_at_punctuation():
    assert shared_prefix(["n9_mul_fast", "n9_mac", "n9_misc"]) == "n9_"
    assert shared_prefix(["load", "loop"]) == ""
    assert shared_prefix(["only_one"]) == ""


def test_some():
    assert some("aab") == "a, b"
    assert some("abcdef") == "a, b, c and 3 more"
