import pytest

from tests.loading.ports import write_port


@pytest.fixture
def database(tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    return folder / "db.sqlite"


@pytest.fixture
def tree(tmp_path):
    """A GCC tree with the ports one, two and three, whose latencies are those numbers."""
    for latency, name in enumerate(("one", "two", "three"), 1):
        write_port(tmp_path / "tree", name, latency)
    return tmp_path / "tree"
