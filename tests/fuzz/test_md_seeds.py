"""The seeds get through the reader, so that the fuzzer tests more than the first refusal."""

from tests.fuzz import fuzz_md


def test_the_fixtures_load_in_every_reading(tmp_path):
    texts = [text for text in fuzz_md.seeds() if "toy_cpu" in text]
    assert [fuzz_md.check(tmp_path / "input", text.encode()) for text in texts] == [1] * 18
