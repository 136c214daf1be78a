"""Lines of assembly and mnemonics as terms, and what a CPU has."""

import pytest

from mddb import QueryError
from mddb.terms.term import parse


@pytest.mark.parametrize(
    ("text", "form", "name", "alternative"),
    [
        ("ldr x0, [x1, #8]", "assembly", "ldr x0, [x1, #8]", None),
        ("mov x0, #1", "assembly", "mov x0, #1", None),
        ("asm:ret", "assembly", "ret", None),
        ("r0 = add(r1, r2)", "assembly", "r0 = add(r1, r2)", None),
        ("type=imul, mode=DI", "attribute", "type=imul, mode=DI", None),
        ("addsi3/1", "name", "addsi3", 1),
        ("*p addsi3 #2", "glob", "*p addsi3", 2),
        ("add<mode>3", "glob", "add*3", None),
        (" role:alu ", "role", "alu", None),
    ],
)
def test_a_term_is_parsed_once(text, form, name, alternative):
    term = parse(text)
    assert (term.kind, term.name, term.alternative) == (form, name, alternative)


def test_a_line_is_one_instruction_with_its_variant_settled(real):
    db = real("llvm/AArch64")
    cheap, dear = (db.latency(f"add x0, x1, x2, lsl #{n}", cpu="neoverse-v2") for n in (2, 9))
    assert [(row.producer, row.latency, row.when) for row in (*cheap, *dear)] == [
        ("ADDXrs", 1, None),
        ("ADDXrs", 2, None),
    ]


def test_shared_registers_choose_the_def_and_the_use(real):
    def latencies(consumer):
        answer = real("llvm/AArch64").pair_latency(
            "fmla v0.4s, v1.4s, v2.4s", consumer, cpu="neoverse-v2"
        )
        return [(row.use, row.latency) for row in answer], answer.notes

    assert latencies("fmla v0.4s, v3.4s, v4.4s")[0] == [("Rd", 2)]
    assert latencies("fmla v5.4s, v0.4s, v4.4s")[0] == [("Rn", 4)]
    rows, notes = latencies("fmla v5.4s, v3.4s, v4.4s")
    assert {("Rd", 2), ("Rn", 4), ("Rm", 4)} <= set(rows)
    assert any("reads no register" in note for note in notes)


def test_gcc_joins_two_lines_too(real):
    rows = real("gcc/aarch64").pair_latency("ldr x0, [x1]", "add x2, x0, x3", cpu="cortex-a53")
    assert {(row.latency, row.via, row.register) for row in rows} == {(3, "bypass", "x0")}


@pytest.mark.parametrize("source", ["gcc/aarch64", "llvm/AArch64"])
def test_a_line_that_cannot_be_decoded_says_why(real, source):
    with pytest.raises(QueryError, match=rf"^{source} cannot decode 'frob x0, x1': .*\w"):
        real(source).latency("frob x0, x1", cpu="cortex-a53")


def test_a_missing_llvm_mc_is_one_message_with_the_way_out(real, monkeypatch):
    db = real("llvm/AArch64")
    monkeypatch.setenv("PATH", "")
    db.close()
    with pytest.raises(QueryError, match=r"llvm-mc.*install"):
        db.latency("add x7, x8, x9", cpu="cortex-a53")
    db.close()


def test_cpus_of_one_model_are_split_by_what_they_have(real):
    rows = real("llvm/AArch64").latency("CASALX", cpu=["cortex-a57", "cortex-a75"])
    assert [(row.cpus, row.available, row.needs) for row in rows] == [
        (["cortex-a57"], False, ["lse"]),
        (["cortex-a75"], True, None),
    ]


def test_the_summary_leaves_out_what_a_cpu_lacks(real):
    rows = real("llvm/ARM").summary("fadd", cpu=["cortex-m3", "cortex-m4"])
    assert {row.cpu: row.latencies for row in rows} == {"cortex-m3": None, "cortex-m4": [1]}


def test_a_word_in_an_instruction_never_passes_for_a_role(described):
    db = described("""
(define_insn "addsi3" [(set (match_operand:SI 0 "register_operand" "=r")
  (plus:SI (match_operand:SI 1 "register_operand" "r")
           (match_operand:SI 2 "register_operand" "r")))]
  "" "add %0,%1,%2")
(define_insn "shift_v2div16qi" [(const_int 0)] "" "vsl")
""")
    for term in "div", "role:div":
        with pytest.raises(QueryError, match="matches nothing"):
            db.latency(term)


def test_a_broad_pair_is_refused_with_the_way_to_narrow_it(real):
    with pytest.raises(QueryError, match=r"more than 200,000 pairs; give --cpu"):
        real("llvm/X86").pair_latency("ADD*", "SUB*")


def test_type_star_gives_each_value_and_counts_the_uncovered(real):
    rows = real("gcc/riscv").summary("type=f*", cpu="sifive-u74")
    divides = [(row.modes, row.latencies) for row in rows if row.term == "type=fdiv"]
    assert divides == [(["SF"], [27]), (["DF"], [56])]
    (shift,) = real("gcc/i386").summary("type=ishiftx*", cpu="haswell")
    assert shift.uncovered == shift.instructions > 0


@pytest.mark.parametrize(
    ("back_end", "cpu", "line", "warned"),
    [
        ("llvm/RISCV", "sifive-u74", "li a0, 0x12345678", "macro for LUI, ADDIW"),
        ("gcc/mips", "74kc", "ll $2,0($4)", "only within a sequence"),
        ("gcc/mips", "74kc", "lw $2,0($4)", None),
    ],
)
def test_a_line_that_is_not_one_instruction_gets_a_warning(real, back_end, cpu, line, warned):
    notes = real(back_end).latency(line, cpu=cpu).notes
    warnings = [note for note in notes if note.startswith("warning")]
    assert [warned in each for each in warnings] == ([True] if warned else [])
