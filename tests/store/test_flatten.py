"""Each field of a record ends in the column of that meaning."""

import pytest

from mddb.schema import derived
from tests.store.sample import assert_sound, contents, select, store


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    path = tmp_path_factory.mktemp("flatten") / "db.sqlite"
    store(path, "llvm/sample")
    return path


def test_the_sample_fills_every_table_that_is_not_derived(database):
    assert_sound(database)
    empty = {table for table, rows in contents(database, "llvm/sample").items() if not rows}
    assert empty == {"condition_tree", "search_key", *(table.name for table in derived.OF_CLASSES)}


CASES = {
    "path, location, size FROM file": [
        ("a.md", "/nowhere/a.md", 10),
        ("only-named.md", None, None),
    ],
    "kind, value FROM source_detail": [
        ("automata", "ndfa"),
        ("skipped", "a.md:3: what?"),
        ("warning", "careful"),
    ],
    "name, line FROM c_function": [("early_p", 3)],
    "issue_width, micro_op_buffer_size, load_latency, high_latency, mispredict_penalty, complete"
    " FROM model": [(2, 16, 4, 10, 8, 1)],
    "name, kind, model_id FROM cpu": [("one", "processor", 1), ("bare", "processor", None)],
    "automaton_id, count, buffer_size, super_id, line FROM unit": [
        (None, None, None, None, 3),
        (1, None, None, None, None),
        (None, 2, 8, 2, 3),
    ],
    "member_id FROM unit_member ORDER BY position": [(3,), (2,)],
    "pattern, unit_id FROM unit_rule_member": [(0, 2), (1, 3), (2, 1)],
    "form, model_id, repeat FROM class": [("plain", None, 1), ("variant", 1, 2)],
    "class_id, target_id, model_id FROM alias": [(2, 1, 1)],
    "latency, uops, alternatives, stages, operand_cycles, bypasses FROM timing": [
        (1, 2, 2, None, None, None),
        (None, None, None, 2, 2, 1),
    ],
    "alternative, unit_id, cycle, cycles FROM unit_use": [(1, 3, 1, 3)],
    "cycles, units, time_inc, reserved FROM stage": [(2, 2, -1, 0), (None, None, None, 1)],
    "operand, cycle, bypass FROM operand_cycle": [(0, 4, "Fwd"), (1, 1, None)],
    "forwarding_id, class_id, addend FROM forwarding_producer": [(1, 1, 6), (1, 2, 5), (2, 1, 0)],
    "instruction_id FROM override_instruction": [(2,)],
    "opcode, operands, defs, size, tsflags, flags, implicit_uses, implicit_defs, transient"
    " FROM instruction": [
        (None, None, None, None, None, None, None, None, 0),
        (7, 2, 1, 4, "0x8000000000000000", 1, 2, 0, 1),
    ],
    "role, name FROM implicit_register": [("use", "SP"), ("use", "FP")],
    "name, role, type, kind, register, reg_class, predicate, constraints, tied_to FROM operand": [
        ("dst", "def", "SI", "match_operand", 1, "GPR", "reg", "=r", 1)
    ],
    "instruction_id, number, asm FROM alternative": [
        (1, 0, None),
        (2, 0, "nop"),
        (2, 1, "ld %0,%1"),
    ],
    "s.alternative_id, e.value FROM attribute_setting s JOIN expression e ON e.id = value_id": [
        (3, "load")
    ],
    "operand, constraints, kinds, same_as FROM operand_choice": [(1, "m", 2, 0)],
    "role, operand, kinds FROM role_operand": [("def", 0, 1)],
    "text, result, condition FROM pattern": [("(add a)", "(load a)", "C")],
    "layer FROM expression WHERE op = 'eq_attr' ORDER BY layer": [(0,), (1,)],
}


@pytest.mark.parametrize(("query", "rows"), CASES.items())
def test_columns(database, query, rows):
    assert select(database, f"SELECT {query}") == rows
