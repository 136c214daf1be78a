"""Any edit that changes an answer shows in the diff.

One description holds many random cores, and each gets one random edit, so two ingests serve all.
"""

import random
from copy import deepcopy
from dataclasses import asdict

import pytest

from mddb import Database
from tests.real_input import llvm_19

CORES = 45
INSNS = range(4)
UNITS = "ABC"


def units(chance):
    return chance.sample(UNITS, chance.randint(1, 2))


def some_insns(chance):
    return chance.sample(INSNS, chance.randint(1, 2))


def cycles(chance):
    return chance.randint(1, 4)


def flag(chance):
    return chance.randint(0, 1)


def each_insn(**draws):
    return {(name, insn): draw for insn in INSNS for name, draw in draws.items()}


def gcc_core(cpu, core):
    text = f'(define_automaton "{cpu}") (define_cpu_unit "{cpu}A,{cpu}B,{cpu}C" "{cpu}")\n'
    text += f'(define_reservation "{cpu}late" "{cpu}{core["late"]}")\n'
    text += f'(exclusion_set "{cpu}A" "{cpu}B")\n' * core["exclusion"]
    for n in core["order"]:
        types = ",".join(f"t{each}" for each in core["types", n])
        regexp = f"({'|'.join(cpu + unit for unit in core['units', n])})*{core['hold', n] + 1}"
        text += (
            f'(define_insn_reservation "{cpu}r{n}" {core["latency", n]}'
            f' (and (eq_attr "cpu" "{cpu}") (eq_attr "type" "{types}"))'
            f' "{regexp}{f",{cpu}late" * core["uses late", n]}")\n'
        )
    for n in INSNS[:2]:
        consumers = ",".join(f"{cpu}r{each}" for each in core["consumers", n])
        guard = ' "early_p"' * core["guard", n]
        text += f'(define_bypass {core["bypass", n]} "{cpu}r{n}" "{consumers}"{guard})\n'
    return text


def gcc_port(cores):
    text = f'(define_attr "cpu" "{",".join(cores)}" (const (symbol_ref "tune")))\n'
    text += '(define_attr "type" "t0,t1,t2,t3" (const_string "t0"))\n'
    for n in INSNS:
        text += f'(define_insn "I{n}" [(const_int {n})] "" "i{n}" [(set_attr "type" "t{n}")])\n'
    return text + "".join(gcc_core(cpu, core) for cpu, core in cores.items())


def itinerary_core(cpu, core):
    entries = []
    for n in INSNS:
        choice = ", ".join(cpu + unit for unit in core["units", n])
        kind = "Reserved" if core["reserved", n] else "Required"
        stages = f"InstrStage<{core['hold', n]}, [{choice}], {core['next', n] - 2}, {kind}>"
        operands = core["def", n], 1, core["use", n]
        bypasses = ", ".join(
            f"{cpu}F" if at in core["forwards", n] else "NoBypass" for at in range(3)
        )
        entries.append(
            f"InstrItinData<C{n}, [{stages}, InstrStage<1, [{cpu}C]>], {list(operands)},"
            f" [{bypasses}], {core['uops', n]}>"
        )
    return f"""
    foreach u = ["A", "B", "C"] in def {cpu}#u : FuncUnit;
    def {cpu}F : Bypass;
    def {cpu}I : ProcessorItineraries<[{cpu}A, {cpu}B, {cpu}C], [{cpu}F], [{", ".join(entries)}]>;
    def {cpu}M : SchedMachineModel {{
      let Itineraries = {cpu}I; let IssueWidth = {core["width"]}; let CompleteModel = 0;
    }}
    """


def machine_core(cpu, core):
    text = f"""
    def {cpu}M : SchedMachineModel {{ let IssueWidth = {core["width"]}; let CompleteModel = 0; }}
    let SchedModel = {cpu}M in {{
    def {cpu}A : ProcResource<{core["count"]}>;
    def {cpu}B : ProcResource<1> {{ let Super = {f"{cpu}A" if core["super"] else "?"}; }}
    def {cpu}C : ProcResource<1>;
    """
    for n in INSNS:
        held = [cpu + unit for unit in core["units", n]]
        text += f"""
        def {cpu}W{n} : SchedWriteRes<[{", ".join(held)}]> {{
          let Latency = {core["latency", n]}; let NumMicroOps = {core["uops", n]};
          let ReleaseAtCycles = {[core["hold", n]] * len(held)}; let EndGroup = {core["ends", n]};
        }}"""
    for n in INSNS:
        valid = ", ".join(f"{cpu}W{each}" for each in core["valid", n] if each in INSNS)
        text += f"\ndef {cpu}R{n} : SchedReadAdvance<{core['advance', n] - 1}, [{valid}]>;"
    for n in INSNS:
        listed = f"{cpu}W{core['write', n]}, {cpu}R0, {cpu}R{core['read', n]}"
        text += f"\ndef : InstRW<[{listed}], (instrs I{n})>;"
    # tblgen wants every write that an advance names to be in use.
    writes = ", ".join(f"{cpu}W{n}" for n in INSNS)
    return text + f"\ndef : InstRW<[{writes}], (instrs COPY)>;\n}}"


def llvm_target(cores, core_text):
    text = """
    include "llvm/Target/Target.td"
    def R : Register<"r">;
    def GPR : RegisterClass<"T", [i32], 32, (add R)>;
    def TInfo : InstrInfo;
    def T : Target { let InstructionSet = TInfo; }
    """
    for n in INSNS:
        text += f"""
        def C{n} : InstrItinClass;
        def I{n} : Instruction {{
          let Namespace = "T"; let AsmString = "i{n}"; let Itinerary = C{n};
          let OutOperandList = (outs GPR:$d); let InOperandList = (ins GPR:$a, GPR:$b);
        }}"""
    for cpu, core in cores.items():
        text += f'{core_text(cpu, core)}\ndef : ProcessorModel<"{cpu}", {cpu}M, []>;'
    return text


AUTOMATON = {
    "late": lambda chance: chance.choice(UNITS),
    "exclusion": flag,
    "order": lambda chance: chance.sample(INSNS, len(INSNS)),
    **each_insn(types=some_insns, units=units, hold=cycles, latency=cycles, **{"uses late": flag}),
    **each_insn(consumers=some_insns, guard=flag, bypass=cycles),
}
ITINERARIES = {
    "width": cycles,
    **each_insn(units=units, hold=cycles, next=cycles, reserved=flag, uops=cycles),
    **each_insn(use=cycles, forwards=some_insns, **{"def": cycles}),
}
MACHINE = {
    "width": cycles,
    "count": cycles,
    "super": flag,
    **each_insn(units=units, hold=cycles, latency=cycles, uops=cycles, ends=flag, advance=cycles),
    **each_insn(valid=lambda chance: chance.sample(INSNS, chance.randint(0, 2))),
    **each_insn(write=lambda c: c.choice(INSNS), read=lambda c: c.choice(INSNS)),
}
MODELS = {
    "automaton": ("port.md", AUTOMATON, gcc_port),
    "itineraries": ("T.td", ITINERARIES, lambda cores: llvm_target(cores, itinerary_core)),
    "machine model": ("T.td", MACHINE, lambda cores: llvm_target(cores, machine_core)),
}


def answers(db, **scope):
    """For each instruction alone and for each pair, the answers without their source lines."""
    every = "insn:I?"
    found = {}
    for rows in (
        db.latency(every, **scope),
        db.pair_latency(every, every, **scope),
        db.bypass(every, every, **scope),
        db.hazard(every, every, **scope),
    ):
        for row in map(asdict, rows):
            names = tuple(
                row[key] for key in ("producer", "consumer", "first", "second") if key in row
            )
            kept = {k: v for k, v in row.items() if k != "source" and not k.endswith("where")}
            found.setdefault(names, []).append(kept)
    return found


@pytest.mark.parametrize("model", MODELS)
def test_an_edit_that_changes_an_answer_shows(model, tmp_path):
    name, draws, describe = MODELS[model]
    if name.endswith(".td"):
        llvm_19()
    chance = random.Random(model)
    old = {f"c{n}x": {key: draw(chance) for key, draw in draws.items()} for n in range(CORES)}
    new = deepcopy(old)
    # Every parameter gets its turn, and the last cores stay as they are.
    edits = dict(zip(new, draws, strict=False))
    for cpu, key in edits.items():
        while new[cpu][key] == old[cpu][key]:
            new[cpu][key] = draws[key](chance)
    with Database(tmp_path / "mddb.sqlite") as db:
        for source, cores in ("old", old), ("new", new):
            (tmp_path / name).write_text(describe(cores))
            assert db.ingest(tmp_path / name, name=f"x@{source}")[0].error is None
        noticed = 0
        rows = db.diff("x@old", "x@new")
        for cpu in old:
            own = [row for row in rows if cpu in row.cpus]
            if cpu not in edits:
                assert own == []
                continue
            before, after = (answers(db, source=source, cpu=cpu) for source in ("x@old", "x@new"))
            timed = {row.subject for row in own if row.kind == "instruction"}
            # These change the pairs of instructions whose own figures stay.
            shared = any(row.kind in ("bypass", "exclusion_set", "unit", "model") for row in own)
            for names in {**before, **after}:
                if before.get(names) != after.get(names):
                    noticed += 1
                    assert shared or timed & set(names), (cpu, edits[cpu], names)
    assert noticed > len(edits)
