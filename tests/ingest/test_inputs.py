import os

import pytest

from mddb.errors import InputError
from mddb.ingest.inputs import plan
from tests.ingest.reading import GCC_PORT, LLVM_TARGET, read_path, read_string

PIPELINE = """\
;; A pipeline.
(define_cpu_unit "alu")
(define_insn_reservation "add" 1
  (eq_attr "type" "add")
  "alu")
(define_insn_reservation "mul" 3
  (eq_attr "type" "mul")
  "alu*3")
"""
JOINED = PIPELINE.replace("\n  ", " ").replace("pipeline.\n", "pipeline. ;; Units. ")
DOCUMENT = "# Pipelines\n\nA core has units.\n\n- one\n- two\n\nThat is all.\n"


def planned(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return [(job.name, job.kind) for job in plan(folder / name)]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("stdin", PIPELINE, ("gcc/stdin", "md")),
        ("core.MD", PIPELINE, ("gcc/core", "md")),
        ("core.td", PIPELINE, ("gcc/core", "md")),
        ("paste.txt", JOINED, ("gcc/paste", "md")),
        ("paste.md", f"My core\n```lisp\n{PIPELINE}```\n", ("gcc/paste", "md")),
        ("head.txt", PIPELINE.removesuffix('  "alu*3")\n'), ("gcc/head", "excerpt")),
        ("tail.md", PIPELINE.split("\n", 3)[3], ("gcc/tail", "excerpt")),
        ("hits.md", '2:(define_cpu_unit "alu")\n', ("gcc/hits", "excerpt")),
        ("a@b.td", "def ALU : FuncUnit;\n", ("llvm/a-b", "excerpt")),
        ("stdin", "9 [InstrStage<1, [ALU]>,\n", ("llvm/stdin", "excerpt")),
        ("x.txt", "DETAILED RECORDS for file /src/Tern.td\n", ("llvm/Tern", "dump")),
    ],
)
def test_the_content_tells_the_language(tmp_path, name, text, expected):
    assert planned(tmp_path, name, text) == [expected]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (GCC_PORT, ("gcc/tern", "md")),
        (LLVM_TARGET, ("llvm/Tern", "td")),
        (LLVM_TARGET / "TernSched2.td", ("llvm/Tern", "td")),
    ],
)
def test_ports_and_targets(path, expected):
    assert [(job.name, job.kind) for job in plan(path)] == [expected]


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("core.md", PIPELINE.replace('"alu*3")', '"alu*3)'), 8),
        ("core.md", PIPELINE.replace('"alu*3")', '"alu*3"'), 6),
        ("stdin", PIPELINE.replace('  "alu")', '  "alu"'), 3),
    ],
)
def test_a_malformed_file_is_an_error_and_not_an_excerpt(tmp_path, name, text, line):
    with pytest.raises(InputError) as raised:
        read_string(tmp_path, text, name)
    assert (raised.value.path, raised.value.line) == (name, line)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("empty.md", b"", "is empty"),
        ("blank.td", b"\xef\xbb\xbf \r\n", "is empty"),
        ("image.td", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        ("wide.md", PIPELINE.encode("utf-16"), "UTF-16"),
        ("README.md", DOCUMENT.encode(), "Markdown"),
        ("guide.md", f"{DOCUMENT}```\n{PIPELINE}```\n".encode(), "Markdown"),
        ("guide.md", f"{DOCUMENT}```\ndef ALU : FuncUnit;\n```\n".encode(), "Markdown"),
        ("letter.txt", b"Dear all,\n\nlet us define a class of loads.\n", "no language"),
        ("script.py", b"def main():\n    pass\n\nclass Core(Base):\n    pass\n", "no language"),
        ("hits.txt", b"4:def A : Unknown<1>;\n", "none of its"),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=cause) as raised:
        read_path(tmp_path / name)
    assert raised.value.path == str(tmp_path / name)


def test_paths_that_hold_nothing_are_refused(tmp_path):
    (tmp_path / "README.md").write_text(DOCUMENT)
    os.mkfifo(tmp_path / "pipe")
    for name, cause in (("", "holds no"), ("absent.md", "No such file"), ("pipe", "is a pipe")):
        with pytest.raises(InputError, match=cause):
            plan(tmp_path / name)


def test_documents_in_a_folder_are_passed_over(tmp_path):
    (tmp_path / "README.md").write_text(DOCUMENT)
    (tmp_path / "core.md").write_text(PIPELINE)
    assert [job.name for job in plan(tmp_path)] == ["gcc/core"]


@pytest.mark.parametrize("limit", [10, 1000])
def test_a_dump_in_utf_16_is_refused_as_that_whatever_its_size(tmp_path, monkeypatch, limit):
    monkeypatch.setattr("mddb.ingest.text.MAX_FILE_BYTES", limit)
    (tmp_path / "dump.txt").write_text("DETAILED RECORDS for file Toy.td\r\n", encoding="utf-16")
    with pytest.raises(InputError, match=r"dump\.txt: is UTF-16 text.*save it as UTF-8"):
        plan(tmp_path / "dump.txt")
