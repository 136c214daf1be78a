import pytest

from mddb.errors import InputError
from tests.ingest.llvm.toy_scheduling import one_model, toy
from tests.timing.llvm.derive.derived_rows import Derived

SHARED = """foreach n = 1...9 in def L#n : SchedWriteRes<[]> { let Latency = n; }
    def W : SchedWrite; def C : InstrItinClass; def A : I<[], C>; def B : I; def D : I;
    def P : SchedPredicate<"p">; def Q : SchedPredicate<"q">; defvar Else = NoSchedPred;"""


def variant(name, *cases, kind="Write", body=";"):
    listed = ", ".join(f"SchedVar<{case.replace(':', ', [')}]>" for case in cases)
    return f"def {name} : Sched{kind}Variant<[{listed}]>{body}"


def derived(classes, *definitions):
    override = f"def : InstRW<[{classes}], (instrs A, B, D)>; def : WriteRes<W, []>;"
    return Derived(toy(one_model("".join(definitions) + override, SHARED)))


def test_the_default_comes_last_wherever_it_is_written():
    found = derived("V", variant("V", "Else:L1", "P:L2", "Q:L3, L4"))
    assert found.latencies("A") == [("p", [2]), ("q", [7]), (None, [1])]


def test_without_a_default_the_last_outcome_is_silent():
    first, last = derived("V", variant("V", "P:L2")).outcomes("A")
    assert (first.when, first.sched_class, first.override) == ("p", "V", "InstRW")
    assert last == (None, [], [], None, None, None, None)


def test_variants_on_one_predicate_go_together():
    found = derived("U, V", variant("U", "P:L1", "Else:L2"), variant("V", "P:L3", "Else:L4"))
    assert found.latencies("A") == [("p", [1, 3]), (None, [2, 4])]


def test_independent_variants_multiply():
    found = derived("U, V", variant("U", "P:L1", "Else:L2"), variant("V", "Q:L3", "Else:L4"))
    assert found.latencies("A") == [
        ("p && q", [1, 3]),
        ("q", [2, 3]),
        ("p", [1, 4]),
        (None, [2, 4]),
    ]


def test_predicates_in_opposite_orders_exclude_each_other_as_in_tblgen():
    found = derived(
        "U, V", variant("U", "P:L1", "Q:L2", "Else:L3"), variant("V", "Q:L4", "P:L5", "Else:L6")
    )
    assert found.latencies("A") == [("p", [1, 5]), ("q", [2, 4]), (None, [3, 6])]


def test_a_number_cannot_have_two_values():
    found = derived(
        "U, V",
        variant("U", 'SchedPredicate<"MI->n() == 1">:L1', "Else:L2"),
        variant("V", 'SchedPredicate<"MI->n() == 2">:L3', "Else:L4"),
    )
    assert found.latencies("A") == [
        ("MI->n() == 2", [2, 3]),
        ("MI->n() == 1", [1, 4]),
        (None, [2, 4]),
    ]


def test_a_condition_that_changes_nothing_is_left_out():
    assert derived("V", variant("V", "P:L2", "Q:L1", "Else:L1")).latencies("A") == [
        ("p", [2]),
        (None, [1]),
    ]


def test_a_variant_is_reached_through_aliases_and_sequences():
    found = derived(
        "S",
        variant("V", "P:L2", "Else:L3"),
        "def : SchedAlias<W, V>; def S : WriteSequence<[W], 2>;",
    )
    assert found.latencies("A") == [("p", [4]), (None, [6])]
    assert found.latencies("W") == [("p", [2]), (None, [3])]


def test_a_variadic_variant_gives_a_def_for_each_write():
    found = derived(
        "S, L9",
        variant("V", "P:L1, L2", "Else:L3", body="{ let Variadic = 1; }"),
        "def S : WriteSequence<[L4, V]>;",
    )
    assert found.latencies("A") == [("p", [5, 6, 9]), (None, [7, 9])]


def test_read_variants():
    found = derived("W, R", variant("R", "P:SchedReadAdvance<2>", "Else:ReadDefault", kind="Read"))
    assert [(o.when, o.reads) for o in found.outcomes("A")] == [("p", [2]), (None, [None])]
    assert [o.reads for o in found.outcomes("R")] == [[2], [None]]


def test_a_variant_in_an_itinerary_override_beats_a_plain_instruction_override():
    found = derived("L9", variant("V", "P:L2", "Else:L3"), "def : ItinRW<[V], [C]>;")
    assert [(o.writes, o.override) for o in found.outcomes("A")] == [
        ([2], "ItinRW"),
        ([3], "ItinRW"),
    ]
    assert found.only("B").writes == [9]


def test_opcodes_are_settled_for_each_instruction_but_not_for_the_class():
    function = """TIIPredicate<"isFast", MCOpcodeSwitchStatement<[
        MCOpcodeSwitchCase<[B], MCReturnStatement<TruePred>>,
        MCOpcodeSwitchCase<[D], MCReturnStatement<CheckZeroOperand<2>>>],
        MCReturnStatement<FalsePred>>>"""
    found = derived("V", variant("V", f"MCSchedPredicate<{function}>:L1", "Else:L2"))
    undecided = [("ToyInstrInfo::isFast(*MI)", [1]), (None, [2])]
    assert [found.latencies(name) for name in "ABDV"] == [
        [(None, [2])],
        [(None, [1])],
        undecided,
        undecided,
    ]
    assert found.column("SELECT count(*) FROM expression WHERE op = 'call'") == [1]


def test_a_case_that_cannot_hold_leaves_no_schedule():
    found = derived("V", variant("V", "MCSchedPredicate<FalsePred>:L1, L1", "Else:L3"))
    assert found.latencies("A") == [(None, [3])]
    assert found.column("SELECT id FROM schedule WHERE latency = 2") == []


def test_too_many_combinations_are_refused():
    variants = [variant(f"V{n}", f'SchedPredicate<"p{n}">:L1', "Else:L2") for n in range(30)]
    with pytest.raises(InputError, match="more combinations than the limit"):
        derived(", ".join(f"V{n}" for n in range(30)), *variants)
