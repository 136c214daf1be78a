"""What a page holds, and how it is written."""

import os
import random
import re
from pathlib import Path

import pytest

from mddb.errors import InputError, QueryError
from mddb.report import gathering, heat_map
from tests.commands import run, run_process
from tests.report.pages import chapters, pair_rows, pairs

CORES = [(source, cpu) for source in ("gcc/tern", "llvm/Tern") for cpu in ("tern1", "tern2")]
PORT = """
(define_attr "type" "a,b,c,d" (const_string "a"))
(define_automaton "core")
(define_cpu_unit "p0,p1,slow" "core")
(define_insn_reservation "one" 2 (eq_attr "type" "a") "p0|p1, slow*3")
(define_insn_reservation "two" 2 (eq_attr "type" "b") "p0")
(define_insn_reservation "three" 5 (eq_attr "type" "c") "(p0, slow) | (p0, nothing, p1)")
(define_bypass 1 "three" "one" "early_p")
(define_insn "covered" [(const_int 0)] "" "nop")
(define_insn "bare" [(const_int 1)] "" "bare" [(set_attr "type" "d")])
"""


def only_view(database, folder, **scope):
    (chapter,) = chapters(database.report(folder / "report.html", **scope).path)
    (view,) = chapter.views
    return chapter, view


def names(groups):
    return [[member.name for member in group] for group in groups]


def named_pairs(view):
    return [pair for pair in pairs(view.heat_map) if "(" not in pair[0].name + pair[1].name]


def assert_cells_agree(database, found, **scope):
    assert len(found) > 20
    for producer, consumer, cell in found:
        rows = pair_rows(database, producer, consumer, **scope)
        own = {"read-advance": consumer.where}
        assert [
            (c.latency, c.when, c.via, c.where or own.get(c.via, producer.where)) for c in cell
        ] == [(row.declared, row.when, row.via, row.where) for row in rows], (producer, consumer)


def assert_lines_agree(database, view, entries, **scope):
    assert len(entries) > 20
    for entry in entries:
        rows = database.latency(f"insn:{entry.name.replace('*', '[*]')}", **scope)
        assert [
            (line.latency, line.chain, line.throughput, line.when, line.via)
            for line in view.lines[entry.shape]
        ] == [
            (row.latency, row.chain, row.throughput, row.when, row.via)
            for row in rows
            if entry.alternative in (None, row.alternative)
        ], entry


@pytest.mark.parametrize(("source", "cpu"), CORES)
def test_figures_are_those_of_the_queries(both_terns, tmp_path, source, cpu):
    chapter, view = only_view(both_terns, tmp_path, source=source, cpu=cpu)
    assert_cells_agree(both_terns, named_pairs(view), source=source, cpu=cpu)
    assert_lines_agree(both_terns, view, chapter.entries, source=source, cpu=cpu)


def test_a_real_port_is_small_and_agrees_with_the_queries(real, tmp_path):
    database = real("gcc/i386")
    _, view = only_view(database, tmp_path, cpu="haswell")
    assert (tmp_path / "report.html").stat().st_size < 5_000_000
    _, view = only_view(database, tmp_path, cpu="atom")
    drawn = random.Random(1).sample(named_pairs(view), 300)
    assert any(len(cell) > 1 for _, _, cell in drawn)
    assert_cells_agree(database, drawn, cpu="atom")


def test_findings_are_those_of_the_audit_of_each_cpu(real, tmp_path):
    database, cpus = real("gcc/i386"), ["znver3", "haswell", "k8"]
    (chapter,) = chapters(database.report(tmp_path / "report.html", cpu=cpus).path)
    shown = {cpu.name: cpu.findings for view in chapter.views for cpu in view.cpus}

    def texts(rows):
        return [(r.rule, r.subject, r.message, r.where, r.fix and r.fix.text) for r in rows]

    for cpu in cpus:
        assert texts(shown[cpu]) == texts(database.audit(cpu=cpu))
    assert texts(shown["znver3"]) != texts(shown["haswell"])
    assert any(row.fix for rows in shown.values() for row in rows)


def test_the_schedulers_figures_are_those_of_the_roles_on_each_tuning(real, tmp_path):
    database, cpus = real("gcc/i386"), ["silvermont", "intel", "haswell"]
    (chapter,) = chapters(database.report(tmp_path / "report.html", cpu=cpus).path)
    assert sorted([cpu.name for cpu in view.cpus] for view in chapter.views) == [
        [cpu] for cpu in sorted(cpus)
    ]
    changed = set()
    for view in chapter.views:
        cpu = view.cpus[0].name
        asked = {
            (row.producer, row.consumer, row.latency, row.declared, row.adjusted_where)
            for row in database.pair_latency("load", "alu", cpu=cpu)
        }
        shown = {
            (
                first.declared_as,
                second.declared_as,
                case.latency,
                case.declared,
                case.adjusted_where,
            )
            for first, second, cell in pairs(view.role_map)
            if (first.role, second.role) == ("load", "alu")
            for case in cell
        }
        assert shown
        assert shown <= asked
        changed |= {(cpu, *row[2:4]) for row in shown if row[4]}
    assert ("silvermont", 3, 1) in changed


@pytest.mark.parametrize(("name", "cpu"), [("llvm/ARM", "cortex-a8"), ("llvm/PowerPC", "970")])
def test_chains_and_cells_follow_llvms_code(real, tmp_path, name, cpu):
    database, sample = real(name), random.Random(1).sample
    chapter, view = only_view(database, tmp_path, cpu=cpu)
    assert_lines_agree(database, view, sample(chapter.entries, 200), cpu=cpu)
    found = list(pairs(view.role_map))
    changed = [pair for pair in found if any(case.adjusted_where for case in pair[2])]
    assert changed
    for first, second, cell in sample(found, 100) + changed[:50]:
        defined, used = (member.name.rpartition(" op")[2] for member in (first, second))
        terms = f"insn:{first.example}", f"insn:{second.example}"
        rows = database.pair_latency(*terms, def_=defined, use=used, cpu=cpu)
        assert [(c.latency, c.declared, c.when, c.adjusted_where) for c in cell] == [
            (row.latency, row.declared, row.when, row.adjusted_where) for row in rows
        ]


@pytest.mark.parametrize(("source", "mnemonic"), [("gcc/tern", "add"), ("llvm/Tern", "ldw")])
def test_forms_are_those_of_the_mnemonics_query(both_terns, tmp_path, source, mnemonic):
    chapter, _ = only_view(both_terns, tmp_path, source=source, cpu="tern2")
    shown = {
        (entry.name, f"{first} {rest}")
        for entry in chapter.entries
        for first, rest in zip(entry.forms.mnemonics, entry.forms.operands, strict=True)
        if first == mnemonic
    }
    rows = both_terns.latency(mnemonic, source=source, cpu="tern2")
    assert shown == {(row.producer, row.asm) for row in rows} != set()


def test_equal_rows_and_columns_fold(described, tmp_path):
    found = only_view(described(PORT), tmp_path)[1].heat_map
    assert names(found.rows) == [["(no reservation)"], ["one", "two"], ["three"]]
    assert names(found.columns) == [["one"], ["two", "three"], ["(no reservation)"]]
    assert [[(c.latency, c.when, c.via) for c in cell] for cell in found.cells[2]] == [
        [(1, "early_p", "bypass"), (5, None, "default")],
        [(5, None, "default")],
        [(0, None, "fallback")],
    ]
    assert [member.where for member in found.rows[1]] == ["port.md:5", "port.md:6"]


def test_diagrams_tell_a_held_unit_from_a_choice(described, tmp_path):
    _, view = only_view(described(PORT), tmp_path)
    bars = {d.name: {tuple(vars(bar).values()) for bar in d.bars} for d in view.diagrams}
    assert bars == {
        "one": {("p0", 0, 1, "choice"), ("p1", 0, 1, "choice"), ("slow", 1, 3, "held")},
        "two": {("p0", 0, 1, "held")},
        "three": {("p0", 0, 1, "held"), ("slow", 1, 1, "choice"), ("p1", 2, 1, "choice")},
    }


def test_stages_end_at_the_stage_latency(both_terns, tmp_path):
    _, view = only_view(both_terns, tmp_path, source="llvm/Tern", cpu="tern1")
    staged = [diagram for diagram in view.diagrams if diagram.kind == "itinerary"]
    assert max(len(diagram.bars) for diagram in staged) > 1
    for diagram in staged:
        assert max(bar.start + bar.cycles for bar in diagram.bars) == diagram.latency


def test_a_port_without_reservations_has_a_table_but_no_map(described, tmp_path):
    chapter, view = only_view(described('(define_insn "nop" [(const_int 0)] "" "nop")'), tmp_path)
    assert "no reservations" in view.heat_map.absent
    assert [(entry.name, entry.mnemonics) for entry in chapter.entries] == [("nop", "nop")]


def test_too_many_cells_leave_out_only_the_map(described, tmp_path, monkeypatch):
    monkeypatch.setattr(heat_map, "MAX_CELLS", 8)
    _, view = only_view(described(PORT), tmp_path)
    assert "more than 8 different cells" in view.heat_map.absent
    assert len(view.diagrams) == 3


@pytest.mark.parametrize("limit", ["MAX_MODELS", "MAX_INSTRUCTIONS"])
def test_too_much_is_refused_with_a_way_out(both_terns, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(gathering, limit, 3)
    with pytest.raises(QueryError, match=r"give --source \(gcc/tern, llvm/Tern\) or --cpu"):
        both_terns.report(tmp_path / "report.html")
    assert list(tmp_path.iterdir()) == []


def test_the_same_input_gives_the_same_bytes(both_terns, tmp_path):
    for seed in "12":
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        done = run_process(both_terns.path, "report", "--output", tmp_path / seed, env=environment)
        assert (done.returncode, done.stdout) == (0, "")
        assert re.fullmatch(r"wrote .*: 4 CPUs, \d+ kB\n", done.stderr)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_the_page_names_nothing_outside_itself(gcc_tern, tmp_path):
    text = gcc_tern.report(tmp_path / "report.html").path.read_text(encoding="utf-8")
    assert "content=\"default-src 'none';" in text
    assert re.findall(r"https?:|url\(|@import|\bsrc=|href=\"(?!data:)", text) == []


def test_a_stale_source_is_reported_with_a_warning(described, tmp_path):
    database = described(PORT)
    (tmp_path / "port/port.md").write_text(PORT + ";; edited\n")
    done = run(database.path, "report", "--allow-stale", "--output", tmp_path / "report.html")
    assert done.returncode == 0
    assert "is stale (port.md changed)" in done.stderr
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert re.search(r'class="notice warning">warning: \S+ is stale', text)


@pytest.mark.parametrize(
    ("name", "why"), [("no/report.html", "No such file or directory"), (".", "Is a directory")]
)
def test_a_bad_output_is_one_message(gcc_tern, tmp_path, name, why):
    done = run(gcc_tern.path, "report", "--output", name, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (2, f"{name}: cannot be written: {why}\n")


def test_the_database_is_not_overwritten(described):
    database = described(PORT)
    with pytest.raises(InputError, match="is the database"):
        database.report(database.path)
    assert len(database.sources()) == 1


def test_a_failure_leaves_the_old_page(gcc_tern, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    page = tmp_path / "report.html"
    page.write_text("old")
    monkeypatch.setattr(Path, "replace", fail)
    with pytest.raises(InputError, match="No space left"):
        gcc_tern.report(page)
    assert (list(tmp_path.iterdir()), page.read_text()) == ([page], "old")


def test_a_link_and_permissions_survive(gcc_tern, tmp_path):
    page, link = tmp_path / "report.html", tmp_path / "link.html"
    page.touch(0o600)
    link.symlink_to(page)
    size = gcc_tern.report(link).size
    assert (link.is_symlink(), page.stat().st_size) == (True, size)
    assert page.stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_in_place(gcc_tern):
    done = run_process(gcc_tern.path, "report", "-o", "/dev/stdout")
    assert done.stdout.endswith("</html>\n")


def test_a_shared_line_cites_no_one_instruction(real, tmp_path):
    chapter, view = only_view(real("llvm/ARM"), tmp_path, cpu="cortex-a9")
    instructions = {entry.where for entry in chapter.entries}
    cited = {line.where for lines in view.lines for line in lines}
    assert cited - {None}
    assert cited.isdisjoint(instructions)
