"""A port's own cost and fusion hooks, run from its C."""

import pytest

PORT = """\
(define_attr "type" "fetch,arith,put,compare,jump" (const_string "arith"))
(define_attr "reads" "no,yes"
  (if_then_else (and (eq_attr "type" "arith") (match_operand 2 "memory_operand"))
                (const_string "yes") (const_string "no")))
(define_automaton "a")
(define_cpu_unit "u" "a")
(define_insn_reservation "fetch" 4 (eq_attr "type" "fetch") "u")
(define_insn_reservation "put" 1 (eq_attr "type" "put") "u")
(define_insn_reservation "rest" 2 (eq_attr "type" "arith,compare,jump") "u")
(define_insn "load" [(set (match_operand:SI 0 "register_operand" "=r")
                          (match_operand:SI 1 "memory_operand" "m"))]
  "" "ld\\t%0, %1" [(set_attr "type" "fetch")])
(define_insn "store" [(set (match_operand:SI 0 "memory_operand" "=m")
                           (match_operand:SI 1 "register_operand" "r"))]
  "" "st\\t%1, %0" [(set_attr "type" "put")])
(define_insn "addsi3" [(set (match_operand:SI 0 "register_operand" "=r")
                            (plus:SI (match_operand:SI 1 "register_operand" "r")
                                     (match_operand:SI 2 "nonimmediate_operand" "rm")))]
  "" "add\\t%0, %1, %2")
(define_insn "compare" [(set (reg:CC 32) (compare:CC (match_operand:SI 0 "register_operand" "r")
                                                     (match_operand:SI 1 "register_operand" "r")))]
  "" "cmp\\t%0, %1" [(set_attr "type" "compare")])
(define_insn "branch" [(set (pc) (if_then_else (eq (reg:CC 32) (const_int 0))
                                               (label_ref (match_operand 0)) (pc)))]
  "" "beq\\t%l0" [(set_attr "type" "jump")])
"""
HOOK = """\
static int
tweak (rtx_insn *insn, int kind, rtx_insn *dep, int cost, unsigned int)
{
  if (kind != REG_DEP_TRUE)
    return 0;
%s
  return cost;
}
#define TARGET_SCHED_ADJUST_COST tweak
"""
INTO_AN_ADDRESS = """\
  if (get_attr_type (insn) == TYPE_PUT
      && modified_in_p (XEXP (SET_DEST (PATTERN (insn)), 0), dep))
    cost += 3;"""
INTO_AN_FMA = "vmulss %xmm1, %xmm2, %xmm0", "vfmadd231ss (%rax), %xmm1, %xmm0"
FUSION = """\
static bool fuses (void) { return true; }
static bool
pair (rtx_insn *before, rtx_insn *insn)
{
  return any_condjump_p (insn) && get_attr_type (before) == TYPE_COMPARE;
}
#define TARGET_SCHED_MACRO_FUSION_P fuses
#define TARGET_SCHED_MACRO_FUSION_PAIR_P pair
"""


@pytest.fixture
def port(described, tmp_path):
    def with_hook(body, more="", md=""):
        (tmp_path / "port").mkdir(exist_ok=True)
        (tmp_path / "port/port.cc").write_text(HOOK % body + more)
        return described(PORT + md)

    return with_hook


def cases(db, *terms, **options):
    return [(row.when, row.latency) for row in db.pair_latency(*terms, **options)]


def test_an_edit_to_the_hook_shows_with_its_line(port):
    for more in (1, 5):
        db = port(f"  if (get_attr_type (dep) == TYPE_FETCH)\n    cost += {more};")
        (row,) = db.pair_latency("load", "alu")
        assert (row.latency, row.declared, row.adjusted_where) == (4 + more, 4, "port.cc:7")
        assert row.note is None
        (row,) = db.pair_latency("alu", "alu")
        assert (row.latency, row.adjusted_where, row.note) == (2, None, None)


def test_a_negative_cost_is_0(port):
    assert cases(port("  cost -= 9;"), "load", "alu") == [(None, 0)]


def test_what_the_terms_leave_open_becomes_cases(port):
    db = port(INTO_AN_ADDRESS)
    assert cases(db, "alu", "store") == [("into the address", 5), (None, 2)]
    assert cases(db, "alu", "store", assume=["into the address"]) == [(None, 5)]
    assert cases(db, "add r1, r2, r3", "st r1, [r4]") == [(None, 2)]
    assert cases(db, "add r1, r2, r3", "st r4, [r1]") == [(None, 5)]


def test_the_operands_settle_an_attribute(port):
    db = port("  if (get_attr_reads (insn))\n    return 1;")
    assert cases(db, "load", "insn:addsi3") == [("the consumer has a memory operand", 1), (None, 4)]
    assert cases(db, "load", "alu") == [(None, 4)]
    assert cases(db, "ld r1, [r2]", "add r1, r1, [r2]") == [(None, 1)]


def test_an_option_stays_a_condition(port):
    db = port("  if (TARGET_SLOW_MEMORY)\n    cost *= 2;")
    assert cases(db, "load", "alu") == [("TARGET_SLOW_MEMORY", 8), (None, 4)]


def test_a_result_that_cannot_be_told_is_not_the_declared_one(port):
    (row,) = port("  cost += measured_delay (insn);").pair_latency("load", "alu")
    assert (row.latency, row.declared) == (None, 4)
    assert "tweak" in row.note


def test_a_named_class_keeps_its_figure_with_a_note_only_if_it_changes(port):
    db = port(INTO_AN_ADDRESS)
    (changed,), (left,) = db.pair_latency("rest", "put"), db.pair_latency("rest", "fetch")
    assert (changed.latency, left.latency, left.note) == (2, 2, None)
    assert "tweak (port.cc:8) changes it" in changed.note


def operations(*kinds):
    """Insns that all print ``op``, and differ only in an operator and its mode."""
    return "".join(
        f"""(define_insn "op{index}" [(set (match_operand:{mode} 0 "register_operand" "=r")
              ({code}:{mode} (match_operand:{mode} 1 "register_operand" "r")))] "" "op\\t%0, %1")
        """
        for index, (code, mode) in enumerate(kinds)
    )


@pytest.mark.parametrize(
    ("test", "odd_one"),
    [
        ("GET_CODE (SET_SRC (PATTERN (dep))) == NOT", ("not", "SI")),
        ("GET_MODE (SET_DEST (PATTERN (dep))) == HImode", ("neg", "HI")),
        ("INSN_CODE (dep) == CODE_FOR_op12", ("neg", "SI")),
    ],
)
def test_one_instruction_among_many_alike_is_not_missed(port, test, odd_one):
    db = port(f"  if ({test})\n    cost += 5;", md=operations(*[("neg", "SI")] * 12, odd_one))
    rows = db.pair_latency("op", "st")
    assert [row.producer for row in rows if row.latency == 7] == ["op12"]
    assert {row.latency for row in rows} == {2, 7}


def test_an_open_test_is_shown_as_its_c(port):
    db = port("  if (measured (insn) > 1)\n    cost = 9;")
    assert cases(db, "load", "alu") == [("(measured (insn) > 1)", 9), (None, 4)]


def test_what_a_guard_leaves_for_the_hook_counts_only_where_it_runs(port):
    guard = "int\nnear_p (rtx_insn *a, rtx_insn *b)\n{\n  state.near = 1;\n  return 0;\n}\n"
    md = '(define_bypass 1 "fetch" "put" "near_p")'
    db = port("  if (state.near == 1)\n    cost = 9;", f"static struct s state;\n{guard}", md)
    assert cases(db, "load", "alu") == [(None, 4)]
    assert 9 in {row.latency for row in db.pair_latency("load", "store")}


def test_one_term_has_a_note_only_if_the_hook_changes_its_figure(port):
    db = port("  if (get_attr_type (dep) == TYPE_FETCH)\n    cost += 2;")
    changed, left = db.latency("load"), db.latency("alu")
    assert [(row.latency, row.chain) for row in changed] == [(4, 6)]
    assert any("declared" in note for note in changed.notes)
    assert not any("declared" in note for note in left.notes)


def test_a_list_has_the_hooks_chain_or_none(port, monkeypatch):
    db = port("  if (get_attr_type (dep) == TYPE_FETCH)\n    cost += 2;")
    assert [row.chain for row in db.latency("insn:lo*")] == [6]
    monkeypatch.setattr("mddb.questions.latency._MOST_HOOKED", 0)
    assert [(row.latency, row.chain) for row in db.latency("insn:lo*")] == [(4, None)]


def test_a_hook_may_refuse_a_line_that_is_fused_already(port):
    hook = FUSION.replace("any_condjump_p (insn) &&", "!SCHED_GROUP_P (before) &&")
    rows = port("", hook).analyze(text="cmp r1, r2\n" * 4, cpu="port")
    assert [row.fused for row in rows] == [False, True, False, True]


def test_a_hook_for_other_dependences_leaves_no_note(port):
    assert port("").pair_latency("rest", "put")[0].note is None


def test_explain_shows_the_lines_that_ran(port):
    row = port(INTO_AN_ADDRESS).pair_latency("alu", "store", explain=True)[0]
    (code,) = [step.text for step in row.steps if step.kind == "code"]
    assert "cost += 3;" in code
    assert "return 0;" not in code


def test_a_compare_fuses_with_the_branch_right_after_it(port):
    text = "cmp r1, r2\nbeq .L1\ncmp r1, r2\nadd r1, r1, r2\nbeq .L1\n"
    rows = port("", FUSION).analyze(text=text, cpu="port")
    assert [row.fused for row in rows] == [False, True, False, False, False]


@pytest.mark.parametrize(
    ("back_end", "cpu", "terms", "latency", "declared"),
    [
        ("i386", "slm", ("load", "alu"), 3, 1),
        ("alpha", "ev4", ("load", "alu"), 3, 1),
        ("alpha", "ev5", ("load", "alu"), 2, 1),
        ("sh", "sh4", ("load", "alu"), 2, 3),
        ("rs6000", "power9", ("cmpdi", "beq"), 4, 2),
        ("i386", "haswell", INTO_AN_FMA, 1, 5),
        ("i386", "skylake", INTO_AN_FMA, 5, 5),
    ],
)
def test_figures_seen_in_gcc_12(real, back_end, cpu, terms, latency, declared):
    row = real(f"gcc/{back_end}").pair_latency(*terms, cpu=cpu)[0]
    assert (row.when, row.latency, row.declared) == (None, latency, declared)


def test_a_condition_bit_stands_for_its_field(real):
    text = "cmpw 7,9,8\ncmpw 1,9,8\ncror 2,28,5\nisel 3,3,9,2\n"
    rows = real("gcc/rs6000").analyze(text=text, cpu="power9")
    assert [sorted(feed.line for feed in row.inputs) for row in rows] == [[], [], [1, 2], [3]]


def test_a_load_from_the_low_part_of_a_symbol_is_not_said_to_stand_apart(real):
    text = "adrp x5, table\nldr x1, [x5, #:lo12:table]\nadrp x5, table\nldr x1, [x5, 8]\n"
    rows = real("gcc/aarch64").analyze(text=text, cpu="cortex-a53")
    assert [row.fused is False for row in rows[1::2]] == [False, True]


def test_a_pair_of_large_classes_runs_the_hook_only_a_few_times(real, monkeypatch):
    from mddb.timing.gcc import hooks

    pairs, make = [], hooks._Pair
    monkeypatch.setattr(hooks, "_Pair", lambda *parts: pairs.append(parts) or make(*parts))
    real("gcc/arm").pair_latency("cortex_a53_load1", "cortex_a53_alu", cpu="cortex-a53")
    assert 0 < len(pairs) < 2000


@pytest.mark.parametrize(
    ("back_end", "cpu", "terms"),
    [
        ("i386", "pentiumpro", ("load", "mov")),
        ("i386", "haswell", ("lea", "mov")),
        ("arm", "cortex-a9", ("vadd", "vmla")),
        ("arm", "cortex-a53", ("push", "pop")),
    ],
)
def test_insns_share_a_row_only_if_the_hook_treats_them_alike(real, back_end, cpu, terms):
    def answers(**options):
        rows = real(f"gcc/{back_end}").pair_latency(*terms, cpu=cpu, **options)
        return {(p, c, r.when, r.latency) for r in rows for p in r.producers for c in r.consumers}

    assert answers() == answers(all=True)


def test_a_note_on_some_cpus_does_not_split_the_row_of_two_classes(real):
    rows = real("gcc/i386").bypass("class:pent_*", "class:pent_*")
    assert [(row.producer, row.consumer) for row in rows].count(("pent_push", "pent_pop")) == 1
