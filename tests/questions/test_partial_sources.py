"""An excerpt answers what it proves, and says which file would answer the rest."""

import pytest

from mddb import QueryError

RESERVATIONS = """\
one/a.md:3:(define_insn_reservation "a_load" 3 (eq_attr "cpu" "a1") "u")
one/a.md:9:(define_insn_reservation "a_alu" 1 (eq_attr "cpu" "a1") "u")
one/a.md:12:(define_insn_reservation "a_mul" 4 (eq_attr "cpu" "a2") "u")
one/a.md:20:(define_bypass 2 "a_load" "a_alu")
two/b.md:5:(define_insn_reservation "b_load" 2 (eq_attr "pipe" "b1") "v")
"""
WRITES = """\
Wren/WrenSchedA.td:10:def : WriteRes<WriteDiv, [ADiv]> { let Latency = 34; }
Wren/WrenSchedB.td:70:def : WriteRes<WriteDiv, [BDiv]> { let Latency = 20; }
Wren/WrenSchedB.td:90:def : ReadAdvance<ReadDiv, 2, [WriteDiv,
"""


def test_a_pair_with_no_rule_shown_is_unknown(described):
    db = described(RESERVATIONS, "hits.txt")
    assert [row.latency for row in db.pair_latency("a_load", "a_alu")] == [2]
    answer = db.bypass("a_alu", "a_load", unbypassed=True)
    assert [(row.latency, row.default) for row in answer] == [(None, 1)]
    assert "is partial" in answer.notes[-1]


def test_a_reservation_of_another_port_gets_no_cpu(described):
    db = described(RESERVATIONS, "hits.txt")
    assert [row.cpus for row in db.reservations("*_load")] == [["a1"], []]


def test_an_excerpt_that_shows_no_cpu_has_none(described):
    db = described(
        'a.md:3:(define_insn_reservation "x" 3 (eq_attr "type" "load") "u")\n', "hits.txt"
    )
    assert db.cpus() == []
    assert [(row.cpus, row.latency) for row in db.latency("x")] == [([], 3)]


def test_each_definition_of_a_write_is_a_row(described):
    db = described(WRITES, "hits.txt")
    assert [row.latency for row in db.latency("WriteDiv")] == [34, 20]
    assert [row.where for row in db.reservations()] == [
        "Wren/WrenSchedA.td:10",
        "Wren/WrenSchedB.td:70",
    ]
    assert {row.latency for row in db.pair_latency("WriteDiv", "WriteDiv")} == {None}


def test_an_error_names_the_file_that_would_answer(described):
    with pytest.raises(QueryError, match=r"(?s)matches no unit.*ingest lib/Target/Wren/Wren\.td"):
        described(WRITES, "hits.txt").units("Nothing")
