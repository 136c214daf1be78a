"""Reading only the scheduling layer, or copying a source, stores what a fresh ingest would."""

import random
import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from benchmarks.editing import copy_tree
from mddb import Database, MddbError
from mddb.catalog.entities import load_expressions
from mddb.catalog.reader import Reader
from mddb.ingest import inputs
from mddb.loading import building
from mddb.schema import metadata
from mddb.store.layers import LayerReplacement
from mddb.store.ownership import target
from mddb.timing.gcc.solver import Solver
from tests.loading.ports import EXAMPLES, latencies, write, write_port
from tests.real_input import gcc_tree, llvm_19
from tests.store.sample import assert_sound, contents, select


def one_more(found):
    return f"{found[1]}{int(found[2]) + 1}"


# Each is a pattern, and what to put in place of one of its matches. N is a new number.
GCC_EDITS = {
    "latency": (r'(define_insn_reservation "\w+" |define_bypass )(\d+)', one_more),
    "units": (r'(define_insn_reservation "\w+" [^;]*?"[^"]+)("\)\n\n)', r"\1,nothing*2\2"),
    "comment": (r"(?m)^\(define_(insn_reservation|bypass)", r";; note\n\g<0>"),
    "new unit": (r'(define_cpu_unit ")', r"\1spareN,"),
    "no bypass": (r"(?m)^\(define_bypass [^()]*\)", ""),
    "new bypass": (
        r'\(define_insn_reservation ("\w+")',
        r"(define_bypass N \1 \1)\n\g<0>",
    ),
    "guard": (
        r'\(define_insn_reservation ("\w+")',
        r'(define_bypass 1 \1 \1 "store_data_bypass_p")\n\g<0>',
    ),
    "type": (r'(define_insn_reservation [^;]*?eq_attr "type" ")(\w+)', r"\1!\2"),
    "C test": (
        r'(define_insn_reservation [^;]*?)(\(eq_attr "type" "\w+"\))',
        r'\1(and \2 (match_test "tern_word_load_p (insn)"))',
    ),
    "operand test": (
        r'(define_insn_reservation [^;]*?)(\(eq_attr "type" "\w+"\))',
        r'\1(and \2 (match_operand 2 "const_int_operand"))',
    ),
    "option": (
        r'(define_insn_reservation [^;]*?)(\(eq_attr "type" "\w+"\))',
        r'\1(and \2 (match_test "optimize_size"))',
    ),
    "other attribute": (
        r'(define_insn_reservation [^;]*?)(\(eq_attr "type" "\w+"\))',
        r'\1(and \2 (eq_attr "alternative" "0"))',
    ),
    "new reservation": (
        r'\(define_insn_reservation [^;]*?(\(eq_attr "type" "\w+)',
        r'(define_insn_reservation "extraN" 9 \1") "nothing")\n\g<0>',
    ),
    "insn": (r'set_attr "type" "(?!load)\w+"', 'set_attr "type" "load"'),
    "insn's line": (r"(?m)^\(define_insn ", r"\n\g<0>"),
    "C": (r"(TERN2 \? )(\d+)", one_more),
    "slip": (r'(define_cpu_unit ")', r"\1x"),
}
LLVM_EDITS = {
    "latency": (r"(Latency = |ReadAdvance<\w+, *)(\d+)", one_more),
    "width": (r"(IssueWidth = |ProcResource<|InstrStage<)(\d+)", one_more),
    "unsupported": (r"(def : WriteRes<.*)let Latency", r"\1let Unsupported = 1; let Latency"),
    "comment": (r"(?m)^def : (WriteRes|InstRW)", r"// note\n\g<0>"),
    "no InstRW": (r"(?m)^def : InstRW<.*instrs.*;$", ""),
    "same matches": (r'(instregex "\^?)([A-Z])', r"\1[\2]"),
    "more matches": (r'(instregex "[^"]+)"', r'\1|^MUL"'),
    "bad regex": (r'instregex "', r"\g<0>("),
    "new write": (
        r"(?m)^def : WriteRes<(\w+), *(\[\w+\])",
        r"def AnExtraN : SchedWriteRes<\2>;\ndef : InstRW<[AnExtraN], (instrs COPY)>;\n\g<0>",
    ),
    "instruction": (r"\[WriteALU, ReadALU", "[WriteLoad, ReadALU"),
    "instruction's line": (r"(?m)^def [A-Z]+ +:", r"\n\g<0>"),
    "slip": (r"(def : WriteRes<)", r"\1x"),
}


def edit(files, pattern, replacement, chance):
    """Make the edit at a random place, and return how to undo it."""
    texts = {file: file.read_text() for file in files}
    places = [(file, found) for file in files for found in re.finditer(pattern, texts[file])]
    file, found = chance.choice(places)
    if callable(replacement):
        new = replacement(found)
    else:
        new = found.expand(re.sub(r"N\b", str(chance.randrange(10, 9999)), replacement))
    file.write_text(texts[file][: found.start()] + new + texts[file][found.end() :])
    return lambda: file.write_text(texts[file])


def rows(path, name):
    """All that is stored of a source, with each condition in place of its id."""
    stored = contents(path, name)
    with closing(sqlite3.connect(path)) as connection:
        (key,) = connection.execute("SELECT id FROM source WHERE name = ?", [name]).fetchone()
        expressions = [
            each for _, each in sorted(load_expressions(Reader(connection), key).items())
        ]
    stored["file"] = [row[:-1] for row in stored["file"]]  # a file gets its stamp with age
    del stored["expression"], stored["expression_argument"]
    for table in stored:
        for at, column in enumerate(metadata.tables[table].c):
            if target(column) is metadata.tables["expression"]:
                stored[table] = [
                    (*row[:at], row[at] is None or expressions[row[at]], *row[at + 1 :])
                    for row in stored[table]
                ]
    return stored | {"expression": Counter(expressions)}


def answers(db, name):
    asked = {"source": name}
    found = [db.summary(**asked), db.reservations(**asked), db.units(**asked), db.audit(**asked)]
    found += [db.pair_latency(role, "alu", **asked, explain=True) for role in ("load", "mul")]
    found.append(db.hazard("div", "div", **asked))
    return [(list(each), each.notes) for each in found]


@pytest.fixture
def routes(monkeypatch):
    """Counts the edits after which only the numbers, or the scheduling layer, were replaced."""
    taken = Counter()

    def count(name):
        method = getattr(LayerReplacement, name)

        def counting(self):
            taken[name] += 1
            method(self)

        monkeypatch.setattr(LayerReplacement, name, counting)

    count("replace_numbers")
    count("replace_all")
    alike = Solver.alike
    monkeypatch.setattr(Solver, "alike", lambda self: taken.update(["grouped"]) or alike(self))
    return taken


def follow(tmp_path, folder, files, edits, seed, *, ask=True, **options):
    """Make the edits in a random order, and hold the database to a fresh one after each."""
    chance, fresh = random.Random(seed), tmp_path / "fresh.sqlite"
    with Database(tmp_path / "db.sqlite") as db:
        # Other sources on both sides, whose ids the new rows must keep clear of.
        db.ingest(write_port(tmp_path / "others", "first"))
        (name,) = [result.source for result in db.ingest(folder, **options)]
        db.ingest(folder, name="@before", **options)
        before = rows(db.path, f"{name}@before")
        assert before == rows(db.path, name)
        for kind in chance.sample(sorted(edits), len(edits)):
            undo = edit(files, *edits[kind], chance)
            fresh.unlink(missing_ok=True)
            with Database(fresh) as other:
                if error := other.ingest(folder, **options)[0].error:
                    with pytest.raises(MddbError, match=re.escape(str(error))):
                        db.cpus(source=name)
                    undo()
                    continue
                db.cpus(source=name)
                assert rows(db.path, name) == rows(fresh, name), kind
                assert not ask or answers(db, name) == answers(other, name), kind
        db.ingest(folder, name="@after", **options)
    assert rows(db.path, f"{name}@before") == before
    assert rows(db.path, f"{name}@after") == rows(db.path, name)
    assert_sound(db.path)


def test_random_edits_of_a_port(tmp_path, routes):
    port = shutil.copytree(EXAMPLES / "gcc/tern", tmp_path / "tern")
    follow(tmp_path, port, sorted(port.iterdir()), GCC_EDITS, 0)
    assert routes["replace_numbers"] >= 3
    assert routes["replace_all"] >= 4


def test_an_attribute_of_a_pipeline_file_may_move(tmp_path, routes):
    port = shutil.copytree(EXAMPLES / "gcc/tern", tmp_path / "tern")
    with (port / "tern1.md").open("a") as file:
        file.write('(define_attr "tern1_kind" "a,b" (const_string "a"))\n')
    edits = {kind: GCC_EDITS[kind] for kind in ("comment", "new reservation")}
    follow(tmp_path, port, [port / "tern1.md"], edits, 0)
    assert routes["replace_all"] == 2


def test_random_edits_of_a_target(tmp_path, routes):
    folder = shutil.copytree(EXAMPLES / "llvm/Tern", tmp_path / "Tern")
    follow(tmp_path, folder, sorted(folder.glob("*.td")), LLVM_EDITS, 0, tblgen=llvm_19()[0])
    assert routes["replace_numbers"] >= 4
    assert routes["replace_all"] >= 3


def test_random_edits_of_a_real_port(tmp_path, routes):
    port = copy_tree(gcc_tree(), gcc_tree() / "gcc/config/riscv", tmp_path / "tree")
    kinds = "latency", "no bypass", "new reservation", "type", "operand test"
    follow(tmp_path, port, [port / "sifive-7.md"], {k: GCC_EDITS[k] for k in kinds}, 0, ask=False)
    # Two ports are read at first, and one afresh after each edit. Only one edit needs new groups.
    assert routes == {"replace_numbers": 2, "replace_all": 3, "grouped": 2 + len(kinds) + 1}


def test_a_snapshot_of_an_unchanged_source_reads_nothing(tmp_path, monkeypatch):
    port = write_port(tmp_path, "one", 3)
    with Database(tmp_path / "db.sqlite") as db:
        (first,) = db.ingest(port)
        monkeypatch.delattr(inputs, "read")
        assert db.ingest(port, name="@before") == [first._replace(source="gcc/one@before")]
    assert latencies(db.path) == {"gcc/one": 3, "gcc/one@before": 3}


def test_a_source_that_is_replaced_meanwhile_is_read_whole(tmp_path, monkeypatch):
    port, build = write_port(tmp_path, "one", 3), building.build
    other = write(tmp_path / "other/other.md", port.read_text().replace('"nop"', '"skip"'))

    def overtaken(task, **options):
        monkeypatch.setattr(building, "build", build)
        Database(db.path).ingest(other, name="gcc/one")
        return build(task, **options)

    with Database(tmp_path / "db.sqlite") as db:
        db.ingest(port)
        write_port(tmp_path, "one", 4)
        monkeypatch.setattr(building, "build", overtaken)
        assert db.latency("the_load")[0].latency == 4
    assert select(db.path, "SELECT name FROM instruction") == [("nop",)]
