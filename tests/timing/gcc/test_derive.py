import pytest

from tests.timing.gcc.solver.described import Described, insn, reservation

TYPE = '(define_attr "type" "alu,load,mul" (const_string "alu"))'
CPUS = """SELECT c.name, c.kind, m.kind FROM cpu c JOIN model m ON m.id = model_id ORDER BY c.id"""
MEMBERS = """SELECT m.name, c.name FROM class_model x JOIN model m ON m.id = x.model_id
             JOIN class c ON c.id = x.class_id ORDER BY m.id, c.id"""
PORT = [("toy", "port", "automaton")]


def on(test, *types):
    return "".join(reservation(t, f'(and {test} (eq_attr "type" "{t}"))') for t in types)


def for_all(*types):
    return "".join(reservation(t, f'(eq_attr "type" "{t}")') for t in types)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param("", [("toy", "port", "none")], id="no reservations"),
        pytest.param(for_all("alu", "load"), PORT, id="one model"),
        pytest.param(on('(match_test "TARGET_A")', "alu", "load"), PORT, id="C tests"),
        pytest.param(
            '(define_attr "mac" "slow,fast" (const (symbol_ref "toy_mac")))'
            + for_all("alu", "load")
            + on('(eq_attr "mac" "fast")', "mul"),
            PORT,
            id="an option",
        ),
        pytest.param(
            '(define_attr "fast" "no,yes" (const (symbol_ref "toy_fast")))'
            + on('(eq_attr "fast" "yes")', "alu", "load"),
            PORT,
            id="a switch",
        ),
        pytest.param(
            '(define_attr "family" "a,b" (const (symbol_ref "toy_family")))'
            + on('(eq_attr "family" "a")', "alu", "load"),
            [("a", "value", "automaton"), ("b", "value", "none")],
            id="any name",
        ),
        pytest.param(
            """(define_attr "tune" "a,b" (const (symbol_ref "toy_tune")))
               (define_attr "generic" "no,yes" (const (if_then_else (eq_attr "tune" "b")
                 (const_string "yes") (const_string "no"))))"""
            + on('(eq_attr "generic" "yes")', "alu", "load"),
            [("a", "value", "none"), ("b", "value", "automaton")],
            id="derived",
        ),
        pytest.param(
            """(define_attr "cpu" "a,b"
                 (if_then_else (match_test "TARGET_B") (const_string "b") (const_string "a")))"""
            + on('(and (eq_attr "cpu" "a,b") (match_test "TARGET_B"))', "alu"),
            [("a", "value", "none"), ("b", "value", "automaton")],
            id="not const",
        ),
    ],
)
def test_cpus_are_discovered(tmp_path, text, expected):
    assert Described(tmp_path, TYPE + text + insn("it")).rows(CPUS) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (on('(eq_attr "family" "n9")', "alu", "load"), [("n9", "value", "automaton")]),
        (on('(eq_attr "tune" "n9")', "alu"), [("n9", "value", "automaton")]),
        (on('(eq_attr "generic" "yes")', "alu", "load"), [("pipe", "port", "automaton")]),
        (
            on('(eq_attr "side" "a")', "alu", "load") + on('(eq_attr "side" "b")', "mul", "div"),
            [("pipe", "port", "automaton")],
        ),
        (for_all("alu", "load"), [("pipe", "port", "automaton")]),
    ],
)
def test_a_lone_pipeline_file_has_no_declarations_to_go_by(tmp_path, text, expected):
    assert Described(tmp_path, text, "pipe.md").rows(CPUS) == expected


@pytest.fixture
def toy(tmp_path):
    return Described(
        tmp_path,
        TYPE
        + '(define_attr "cpu" "a,b" (const (symbol_ref "toy_tune")))'
        + reservation("all", '(eq_attr "cpu" "a")')
        + reservation("hidden", '(and (eq_attr "cpu" "a") (not (eq_attr "type" "!load")))')
        + reservation(
            "load", '(and (eq_attr "cpu" "!a") (match_operand 1 "memory_operand"))', "port"
        )
        + insn("move", constraints=("=r", "rm"))
        + insn("twin", '(set_attr "type" "mul")', ("=r", "rm")),
    )


def test_models_have_their_classes_shadowed_or_not_and_their_units(toy):
    assert toy.rows(MEMBERS) == [("a", "all"), ("a", "hidden"), ("b", "load")]
    units = """SELECT m.name, u.name FROM unit_model JOIN model m ON m.id = model_id
               JOIN unit u ON u.id = unit_id ORDER BY 1"""
    assert toy.rows(units) == [("a", "alu"), ("b", "port")]


def test_only_values_that_are_asked_for_are_listed(toy):
    asked = "SELECT name, attribute, value FROM class_attribute JOIN class ON id = class_id"
    assert sorted(toy.rows(asked)) == [
        ("all", "cpu", "a"),
        ("hidden", "cpu", "a"),
        ("hidden", "type", "load"),
    ]


def test_alternatives_with_the_same_outcomes_share_a_signature(toy):
    assert len(toy.rows("SELECT DISTINCT signature_id FROM alternative")) == 1


def test_a_role_narrows_the_operands(toy):
    outcomes = """SELECT DISTINCT c.name, o.condition_id FROM role_use u
                  JOIN outcome o USING (signature_id) JOIN model m ON m.id = o.model_id
                  LEFT JOIN class c ON c.id = o.class_id WHERE role = 'load' AND m.name = 'b'"""
    assert toy.rows(outcomes) == [("load", None)]


def test_a_tune_name_replaces_the_value_of_the_same_name(tmp_path):
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/mips-cpus.def").write_text(
        'MIPS_CPU ("one", PROCESSOR_A, 0)\nMIPS_CPU ("b", PROCESSOR_A, 0)\n'
    )
    text = TYPE + '(define_attr "cpu" "a,b" (const (symbol_ref "toy_tune")))'
    toy = Described(tmp_path, text + on('(eq_attr "cpu" "a")', "alu"), "mips.md")
    assert toy.rows(CPUS) == [
        ("one", "tune", "automaton"),
        ("b", "tune", "automaton"),
        ("a", "value", "automaton"),
    ]
