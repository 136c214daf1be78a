"""Each limit of the LLVM readers: input at it loads, and input past it is refused at its line."""

import resource
import sys

import pytest

from mddb import instregex
from mddb.conditions import diagram
from mddb.ingest import hit_lists, text
from mddb.ingest.excerpt.td.statements import MAX_NAMES_IN_SCOPE
from mddb.ingest.llvm.normalise import operands, patterns, predicates
from mddb.ingest.llvm.tablegen import dump, values
from mddb.store import flatten
from mddb.timing.llvm import declared
from mddb.timing.llvm.derive import variants
from tests.commands import run_process
from tests.fuzz.harness import build_file
from tests.fuzz.seeds import dump_of

GUILTY = "Toy.td:7"


def record(name, classes, where="Toy.td:1", **fields):
    lines = "".join(f"\n    T {field} = {value}  |{where}|" for field, value in fields.items())
    return f"{name}  |{where}|\n  Superclasses: {classes}\n  Fields:{lines or ' (none)'}"


def instruction(name="A", where="Toy.td:1", **fields):
    fields = {"OutOperandList": "(outs)", "InOperandList": "(ins)"} | fields
    return record(name, "Instruction", where, **fields)


def listed(names):
    return f"[{', '.join(names)}]"


def write(name, where="Toy.td:1", latency=1):
    classes = "SchedWrite ProcWriteResources SchedWriteRes"
    return record(name, classes, where, SchedModel="M", Latency=latency, NumMicroOps=1)


def target(*records):
    shared = [
        record("M", "SchedMachineModel"),
        record("P", "Processor", Name='"p"', SchedModel="M"),
        record("R", "RegisterClass"),
        record("add", "SDNode", Opcode='"ISD::ADD"'),
        write("W"),
    ]
    return dump_of([*shared, *records])


def latency(number):
    return target(instruction(SchedRW="[Slow]"), write("Slow", GUILTY, number))


def operand_list(count):
    return target(instruction(where=GUILTY, InOperandList=f"(ins {', '.join(['R'] * count)})"))


def nested_dag(levels):
    pattern = f"[{'(add ' * (levels - 1)}R{', R)' * (levels - 1)}]"
    return target(instruction(where=GUILTY, Pattern=pattern))


def fragment(name, body):
    return record(name, "PatFrags", GUILTY, Operands="(ops)", Fragments=f"[{body}]")


def fragment_chain(levels):
    """The pattern names the innermost first, so that no scan goes deep."""
    names = [f"f{n}" for n in range(levels)]
    bodies = ["(add R, R)", *(f"({name})" for name in names)]
    first = instruction(Pattern=f"[(other {', '.join(names)})]")
    return target(
        first, instruction("B", Pattern=f"[({names[-1]})]"), *map(fragment, names, bodies)
    )


def doubling_fragments(levels):
    chain = [fragment(f"f{n + 1}", f"(add (f{n}), (f{n}))") for n in range(levels)]
    user = instruction(where=GUILTY, Pattern=f"[(f{levels})]")
    return target(user, fragment("f0", "(add R, R)"), *chain)


def sequence(name, writes, repeat=1):
    return record(name, "SchedWrite WriteSequence", GUILTY, Writes=listed(writes), Repeat=repeat)


def repeats(count):
    return target(instruction(SchedRW="[S]"), sequence("S", ["W"], count))


def nested_sequences(levels):
    names = [*(f"S{n}" for n in range(levels)), "W"]
    return target(
        instruction(SchedRW="[S0]"), *(sequence(names[n], [names[n + 1]]) for n in range(levels))
    )


def variant(name, cases, selected="W"):
    numbers = range(cases)
    yield record(
        name, "SchedWrite SchedVariant", GUILTY, Variants=listed(f"{name}c{n}" for n in numbers)
    )
    for n in numbers:
        yield record(f"{name}c{n}", "SchedVar", Predicate=f"{name}p{n}", Selected=f"[{selected}]")
        yield record(f"{name}p{n}", "SchedPredicate", Predicate=f'"{name}({n})"')


def variant_cases(count):
    return target(instruction(SchedRW="[V]"), *variant("V", count))


def variants_in_a_list(count):
    names = [f"V{n}" for n in range(count)]
    parts = (part for name in names for part in variant(name, 1))
    return target(instruction(SchedRW=listed(names)), *parts)


def long_variant_cases(count):
    long = sequence("S", ["W"], declared.MAX_STEPS // 2)
    return target(instruction(SchedRW="[V]"), long, *variant("V", count, "S"))


def predicate_parts(count):
    return target(
        instruction(SchedRW="[V]"),
        record("V", "SchedWrite SchedVariant", Variants="[C]"),
        record("C", "SchedVar", Predicate="Any", Selected="[W]"),
        record("Any", "CheckAny", GUILTY, Predicates=listed(["Two"] * count)),
        record("Two", "CheckNumOperands", NumOps=2),
    )


def override(regex):
    fields = {"SchedModel": "M", "OperandReadWrites": "[W]", "Instrs": f'(instregex "{regex}")'}
    return target(instruction("AAAA"), record("O", "InstRW", GUILTY, **fields))


def long_regex(length):
    return override("A" * length)


def nested_regex(levels):
    return override("(" * levels + "A" + ")" * levels)


def regex_steps(levels):
    return override("(" * levels + "A*" + ")+" * levels)


def hit(line):
    return f"Toy.td:1:def W : SchedWrite;\n{GUILTY}:{line}\n"


def excerpt_number(number):
    return hit(f"def : ReadAdvance<ReadALU, {number}>;")


def excerpt_brackets(levels):
    return hit(f"def : Pat<{'(not ' * (levels - 1)}R:$a{')' * (levels - 1)}, (A R:$a)>;")


def excerpt_scope(count):
    return hit(f"let {', '.join(f'F{n} = 1' for n in range(count))} in def X : SchedWrite;")


def table_operands(count):
    row = f"{{ 1, {count}, 0, 0, 0, 0, 0x0ULL, nullptr, nullptr, OperandInfo1 }}, // Inst #1 = A"
    return f"ToyGenInstrInfo.inc:7:  {row}\n"


def just_past(make, limit):
    return make, limit, limit + 1


CASES = [
    just_past(latency, values.MAX_QUANTITY),
    just_past(operand_list, operands.MAX_OPERANDS),
    just_past(nested_dag, values.MAX_NESTING),
    (fragment_chain, patterns.MAX_FRAGMENT_NESTING, 2000),
    (doubling_fragments, 10, 60),
    just_past(repeats, declared.MAX_STEPS),
    (repeats, 1, values.MAX_QUANTITY),
    (nested_sequences, declared.MAX_NESTING, 2000),
    just_past(variant_cases, diagram.MAX_DEPTH),
    (variant_cases, 1, variants.MAX_CHOICES + 1),
    (variants_in_a_list, 20, declared.MAX_STEPS),
    (long_variant_cases, 10, variants.MAX_CHOICES),
    just_past(predicate_parts, predicates.MAX_PARTS),
    just_past(long_regex, instregex.MAX_CHARACTERS),
    just_past(nested_regex, instregex.MAX_NESTING),
    (regex_steps, 8, instregex.MAX_NESTING),
    just_past(excerpt_number, values.MAX_QUANTITY),
    just_past(excerpt_brackets, values.MAX_NESTING),
    just_past(excerpt_scope, MAX_NAMES_IN_SCOPE),
    just_past(table_operands, operands.MAX_OPERANDS),
]


@pytest.fixture
def error_of(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")

    def build(content):
        (result,) = build_file(tmp_path / "input.txt", content.encode())
        return result.error

    return build


@pytest.mark.parametrize(("make", "within", "past"), CASES)
def test_limit(error_of, make, within, past):
    assert error_of(make(within)) is None
    error = error_of(make(past))
    assert "limit" in error.message
    assert error.path.startswith("Toy")
    assert error.line == 7


def test_shared_lists_count_once_for_each_owner(error_of, monkeypatch):
    monkeypatch.setattr(flatten, "MAX_LIST_ENTRIES", 500)
    wide = f"(ins {', '.join(['R'] * 100)})"
    many = (instruction(f"A{n}", f"Toy.td:{n + 1}", InOperandList=wide) for n in range(9))
    assert str(error_of(target(*many))).startswith("Toy.td:5: the lists up to here")


@pytest.mark.parametrize("fields", [{"Itinerary": "R"}, {"SchedRW": "[R]"}, {"SchedRW": "[Lost]"}])
def test_a_record_of_the_wrong_class_is_refused_at_its_user(error_of, fields):
    error = error_of(target(instruction(where=GUILTY, **fields)))
    assert str(error).startswith(f"{GUILTY}: ")
    assert "is used as a scheduling class" in error.message


@pytest.mark.parametrize("holder", [[sequence("V", ["R"])], list(variant("V", 1, "R"))])
def test_a_member_of_the_wrong_class_is_refused_at_its_holder(error_of, holder):
    error = error_of(target(instruction(SchedRW="[V]"), *holder))
    assert str(error) == f"{GUILTY}: V: R is neither a write nor a read"


def _one_gigabyte():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize(
    ("start", "filler", "size", "message"),
    [
        (hit(""), "\n", text.MAX_FILE_BYTES, "input.txt: is larger than the limit"),
        (hit(""), "\n", hit_lists.MAX_LINES, f"input.txt:{hit_lists.MAX_LINES + 1}: an excerpt"),
        (dump_of(["A"]), "x", 2 * dump.MAX_RECORD_CHARACTERS, "input.txt:5: this record is larger"),
        (dump_of(["A"]), None, dump.MAX_DUMP_CHARACTERS + 1, "input.txt: is larger than the limit"),
    ],
    ids=["file", "lines", "record", "dump"],
)
def test_sizes_are_refused_within_a_gigabyte(tmp_path, start, filler, size, message):
    with (tmp_path / "input.txt").open("w") as file:
        file.write(start)
        file.write(filler * size) if filler else file.truncate(size)
    done = run_process(tmp_path / "db", "ingest", tmp_path / "input.txt", preexec_fn=_one_gigabyte)
    assert done.returncode == 2
    assert message in done.stderr
