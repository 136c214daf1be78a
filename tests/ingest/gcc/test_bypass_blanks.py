"""genattrtab keeps a blank before a comma as part of the producer's name."""

import pytest

from tests.ingest.gcc.descriptions import UNITS, read_port, reservation

PORT = UNITS + reservation("load") + reservation("alu")


@pytest.mark.parametrize("producers", ["load ,alu", "alu,load ", " load,alu"])
def test_a_padded_producer_gets_a_warning(tmp_path, producers):
    [warning] = read_port(tmp_path, f'{PORT}(define_bypass 2 "{producers}" "alu")').warnings
    assert "toy.md:4: remove the blank beside `load`" in warning


@pytest.mark.parametrize(
    "bypasses",
    [
        '(define_bypass 2 "load,\n  alu" "alu ,load")',
        '(define_bypass 2 "load ,alu" "alu") (define_bypass 2 "l*" "load")',
    ],
    ids=["after a comma, or in consumers", "another bypass names it"],
)
def test_harmless_blanks(tmp_path, bypasses):
    assert not read_port(tmp_path, PORT + bypasses).warnings
