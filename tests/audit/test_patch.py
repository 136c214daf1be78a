"""`audit --format patch`, and the mechanism under it."""

import pytest

from mddb import Database
from mddb.catalog.sources import sources
from mddb.patching import Replacement, file_text
from mddb.patching.patch import Edit, Objections, Patch
from tests.audit.small_ports import HEAD, apply, reservation
from tests.commands import run

SLIP = (
    HEAD
    + reservation("div", 12, type="div", memory="none")
    + reservation("rest", type="alu,load,store")
    + reservation("div_load", 15, type="div", memory="none")
)
MENDED = SLIP[::-1].replace("enon", "daol", 1)[::-1]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.rstrip().encode(),
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", " ; \xe9\f\n").encode("latin-1"),
    ],
    ids=["plain", "crlf", "no final newline", "mark and latin-1"],
)
def test_a_patch_changes_only_the_bytes_of_the_slip(tmp_path, saved):
    file = tmp_path / "my port.md"
    file.write_bytes(saved(SLIP))
    with Database(tmp_path / "db.sqlite") as database:
        database.ingest(file)
        patch = database.audit_patch()
        assert file.read_bytes() == saved(SLIP)
        apply(patch)
        assert file.read_bytes() == saved(MENDED)
        assert list(database.audit()) == []


def test_the_command_names_what_it_leaves_and_fails_as_the_table_does(described):
    database = described(SLIP + '(define_cpu_unit "idle" "pipe")\n')
    done = run(database.path, "audit", "--format", "patch")
    assert done.returncode == 1
    assert done.stdout.startswith("--- a/port.md\n+++ b/port.md\n@@")
    assert done.stderr.splitlines() == [
        "port.md:14: not patched: [unused-definition] unit idle: no one edit is known to mend it",
        "patched 1 of 2 findings",
    ]


def test_only_edits_that_hold_together_are_taken(described):
    with described(MENDED)._reading() as db:
        [source] = sources(db)
        file = file_text(db, source.id, "port.md")

        def edit(name, old, new):
            at = file.text.index(old)
            return Edit(name, None, name, (file.replace(at, at + len(old), new),))

        edits = [
            edit("good", " 12 ", " 13 "),
            edit("rival", " 12 ", " 14 "),
            edit("broken", " 15 ", " ( "),
            edit("useless", '"rest"', '"other"'),
            Edit("new", None, "new", (Replacement("sub/new.md", 1, 1, 1, 1, ";; new\n"),)),
        ]
        patch = Patch()
        patch.add(
            db,
            source,
            edits,
            lambda *_: Objections({edits[3]: "no use"} if edits[3] in _[2] else {}),
        )
    assert [row.subject for row in patch if row.fix] == ["good", "new"]
    assert patch[1].reason == "another fix changes the same text"
    assert patch[2].reason.startswith("with it, port.md:13: ")
    assert patch[3].reason == "no use"
    apply(patch)
    assert (patch.root / "port.md").read_text() == MENDED.replace(" 12 ", " 13 ")
    assert (patch.root / "sub/new.md").read_text() == ";; new\n"
