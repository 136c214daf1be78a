"""A line that is decoded by its shape and costed by its skeleton gets what it would by itself."""

import json
import lzma

import pytest

from mddb.decode.gcc.shapes import Candidates, Shapes
from tests.commands import ROOT


@pytest.mark.parametrize("port", ["aarch64", "i386", "riscv"])
def test_renaming_changes_no_answer(port, real, monkeypatch):
    path = ROOT / f"tests/conformance/tables/listings/gcc-{port}.json.xz"
    listing = json.loads(lzma.decompress(path.read_bytes()))["listings"][0]
    database, text = real(f"gcc/{port}"), listing["forms"]["plain"]
    renamed = database.analyze(text=text, cpu=listing["cpu"])
    monkeypatch.setattr(
        Shapes, "decoded", lambda self, text, evidence, decode: self.alone(decode())
    )
    versions = Candidates.versions
    monkeypatch.setattr(Candidates, "versions", lambda *lines: list(versions(*lines))[-1:])
    assert renamed == database.analyze(text=text, cpu=listing["cpu"])
