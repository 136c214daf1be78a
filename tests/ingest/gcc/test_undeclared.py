"""A part of a port loads with what it shows of the attributes and constants that it lacks."""

from tests.ingest.gcc.descriptions import reservation
from tests.ingest.gcc.excesses import insn


def asking(name, kind):
    return reservation(name, condition=f'(and (eq_attr "cpu" "c1") (eq_attr "type" "{kind}"))')


PART = (
    asking("ld", "load")
    + asking("op", "alu")
    + insn(name="fetch", settings='(set_attr "type" "load") (set_attr "length" "8")')
    + insn(name="other")
)


def test_an_undeclared_attribute_is_known_only_where_it_is_set(described):
    database = described(PART, "core.md")
    assert {row.name: row.attrs for row in database.instructions()} == {
        "fetch": {"type": ["load"], "length": [8]},
        "other": {"type": None, "length": None},
    }


def test_setting_attributes_leaves_the_cpu_to_be_found(described):
    database = described(PART, "core.md")
    assert [row.cpu for row in database.cpus()] == ["c1"]


def test_a_test_of_an_operand_with_an_undeclared_number_is_unknown(described):
    test = reservation("mem", condition='(match_operand SOURCE "memory_operand")')
    (row,) = described(test + asking("op", "alu"), "core.md").reservations("mem")
    assert row.condition == '(symbol_ref "not shown")'
