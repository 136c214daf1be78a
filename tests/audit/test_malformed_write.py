"""Writes with too few counts of cycles, planted in the LLVM example."""

from tests.audit.small_ports import edited_tern, findings, line

RULE = "malformed-write"


def test_the_example_is_clean(both_terns):
    assert findings(both_terns, RULE) == []


def test_a_write_in_use(tmp_path):
    [found] = edited_tern(tmp_path, RULE, ("TernSched2.td", "[1, 10]", "[10]"))
    assert (found.subject, found.severity) == ("WriteDiv on Tern2Model", "error")
    assert line(found.where) == 33


def test_a_write_that_nothing_uses(tmp_path):
    spare = "def Spare : SchedWriteRes<[T2Int]> { let ReleaseAtCycles = [1, 2]; } def T2WriteZero :"
    [found] = edited_tern(tmp_path, RULE, ("TernSched2.td", "def T2WriteZero :", spare))
    assert (found.subject, found.severity) == ("Spare on Tern2Model", "note")
