"""A URL is fetched once, in part, into the cache."""

import shutil

import pytest

from mddb import Database, QueryError
from mddb.loading.ingesting import ingest
from tests.loading.ports import EXAMPLES, commit, git, latencies, statuses, write, write_port
from tests.real_input import llvm_19


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/mddb/git"


def served(folder):
    commit(folder)
    git(folder, "config", "uploadpack.allowFilter", "true")
    return folder.as_uri()


def fetched(cache, origin):
    """The files whose content has crossed the wire."""
    [repository] = cache.glob("*/.git")
    present = git(repository, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
    entries = map(str.split, git(origin, "ls-tree", "-r", "HEAD").splitlines())
    return {path for _, _, object_id, path in entries if object_id in present}


def test_only_the_files_of_one_gcc_port_are_fetched(database, tree, cache):
    needed = {"rtl.def", "recog.cc", "config/one/one.cc", "common/config/one/one-common.cc"}
    for path in {*needed, "expr.cc", "README.md", "config/two/two.cc", "common/config/two/t.cc"}:
        write(tree / "gcc" / path, f"/* {path} */")
    assert statuses(ingest(database, [served(tree)], targets=["ONE"])) == {"gcc/one": "loaded"}
    assert fetched(cache, tree) == {f"gcc/{p}" for p in {*needed, "common.md", "config/one/one.md"}}
    with Database(database) as db:
        assert [row.where for row in db.reservations()] == ["gcc/config/one/one.md:4"]


def test_only_the_files_of_one_llvm_target_are_fetched(database, tmp_path, cache):
    tblgen, include = llvm_19()
    project = tmp_path / "llvm-project"
    shutil.copytree(EXAMPLES / "llvm/Tern", project / "llvm/lib/Target/Tern")
    for file in include.glob("llvm/**/*.td"):
        write(project / "llvm/include" / file.relative_to(include), file.read_text())
    unread = {"llvm/lib/Target/Other/Other.td", "llvm/lib/Target/Tern/Tern.cpp", "mlir/Ops.td"}
    for path in unread:
        write(project / path, f"// {path}")
    results = ingest(database, [served(project)], targets=["tern"], tblgen=tblgen)
    assert statuses(results) == {"llvm/Tern": "loaded"}
    assert fetched(cache, project).isdisjoint({*unread, "llvm/include/llvm/Option/OptParser.td"})


@pytest.mark.parametrize("filters", ["true", "false"])
def test_a_second_run_needs_no_server(database, tree, tmp_path, filters):
    url = served(tree)
    git(tree, "config", "uploadpack.allowFilter", filters)
    ingest(database, [url], targets=["one"])
    ingest(database, [url])
    shutil.rmtree(tree)
    assert set(statuses(ingest(database, [url])).values()) == {"unchanged"}
    ingest(tmp_path / "other", [url])
    assert latencies(tmp_path / "other") == {"gcc/one": 1, "gcc/two": 2, "gcc/three": 3}


def test_only_an_update_sees_a_new_commit(database, tree):
    url = served(tree)
    ingest(database, [url])
    write_port(tree, "one", 7)
    write_port(tree, "two", 8)
    shutil.rmtree(tree / "gcc/config/three")
    commit(tree)
    assert statuses(ingest(database, [url], targets=["one"])) == {"gcc/one": "unchanged"}
    assert statuses(ingest(database, [url], targets=["one"], update=True)) == {"gcc/one": "loaded"}
    assert statuses(ingest(database, [url])) == {"gcc/one": "unchanged", "gcc/two": "loaded"}
    assert latencies(database) == {"gcc/one": 7, "gcc/two": 8, "gcc/three": 3}


def test_a_tag_a_branch_and_a_commit_are_snapshots(database, tree):
    url = served(tree)
    git(tree, "tag", "-a", "-m", "Release", "v1")
    git(tree, "branch", "releases/old")
    revisions = ["v1", "releases/old", git(tree, "rev-parse", "HEAD").strip()]
    write_port(tree, "one", 7)
    commit(tree)
    for rev in (*revisions, None):
        ingest(database, [url], rev=rev, targets=["one"])
    assert latencies(database) == {"gcc/one": 7} | {f"gcc/one@{rev}": 1 for rev in revisions}


def test_a_repository_that_is_one_port(database, tmp_path):
    url = served(shutil.copytree(EXAMPLES / "gcc/tern", tmp_path / "tern.git"))
    assert statuses(ingest(database, [url])) == {"gcc/tern": "loaded"}


@pytest.mark.parametrize(
    ("suffix", "options", "message"),
    [
        ("-gone", {}, "does not appear to be a git repository"),
        ("", {"rev": "nonesuch"}, "couldn't find remote ref nonesuch"),
        ("", {"rev": "HEAD~1"}, "name a branch, a tag or a whole commit id"),
        ("", {"rev": "--all"}, "name a branch"),
        ("", {"targets": ["thre"]}, "did you mean three"),
    ],
)
def test_a_failed_fetch_says_why_and_leaves_nothing(
    database, tree, cache, suffix, options, message
):
    [result] = ingest(database, [served(tree) + suffix], **options)
    assert message in str(result.error)
    assert not database.exists()
    assert [path for path in cache.glob("*") if path.is_dir()] == []


def test_a_failed_update_keeps_what_was_fetched(database, tree):
    url = served(tree)
    ingest(database, [url], targets=["one"])
    shutil.rmtree(tree)
    assert statuses(ingest(database, [url], update=True)) == {url: "failed"}
    assert statuses(ingest(database, [url], targets=["two"])) == {url: "failed"}
    assert statuses(ingest(database, [url], targets=["one"])) == {"gcc/one": "unchanged"}


def test_targets_choose_from_a_checkout_too(database, tree):
    commit(tree)
    assert set(statuses(ingest(database, [tree], targets=["one", "two"]))) == {"gcc/one", "gcc/two"}
    assert set(statuses(ingest(database, [tree], targets=["two"], rev="HEAD"))) == {"gcc/two@HEAD"}
    with pytest.raises(QueryError, match="no PATH has a back end called four"):
        ingest(database, [tree], targets=["one", "four"])
    with pytest.raises(QueryError, match="no PATH is one"):
        ingest(database, [tree], update=True)
