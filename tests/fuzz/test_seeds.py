"""The seeds get through the readers, so that the fuzzers test more than the first refusal."""

import pytest

from tests.fuzz import fuzz_listing, harness, seeds


@pytest.mark.parametrize(
    ("make", "least_share"), [(seeds.dumps, 1), (seeds.generated_tables, 1), (seeds.excerpts, 0.5)]
)
def test_seeds_load(tmp_path, monkeypatch, make, least_share):
    texts = list(make())
    monkeypatch.setenv("PATH", "")
    results = [r for text in texts for r in harness.build_file(tmp_path / "in.txt", text.encode())]
    assert sum(result.status == "loaded" for result in results) >= least_share * len(texts) > 0


def test_each_listing_has_a_loop(tmp_path):
    for text in seeds.listings():
        assert any(fuzz_listing.check(tmp_path / "in.s", text.encode())), text
