"""A URL is fetched once, in part, into the cache."""

import base64
import http.server
import os
import re
import shutil
import signal
import threading
from functools import partial

import psutil
import pytest

from mddb import Database, QueryError
from mddb.loading.git import command
from mddb.loading.git.command import for_git, without_password
from mddb.loading.ingesting import ingest
from tests.loading.ports import (
    EXAMPLES,
    commit,
    finish,
    git,
    latencies,
    start,
    statuses,
    write,
    write_port,
)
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


@pytest.fixture
def configure(tmp_path, monkeypatch):
    """Set an option of git's for the user, which a file:// server obeys too."""
    monkeypatch.setenv("HOME", str(tmp_path))
    return partial(git, tmp_path, "config", "--file", ".gitconfig")


@pytest.mark.parametrize("filters", ["true", "false"])
def test_a_server_that_serves_only_its_refs(database, tree, configure, caplog, filters):
    url, first = served(tree), git(tree, "rev-parse", "HEAD").strip()
    git(tree, "config", "uploadpack.allowFilter", filters)
    configure("protocol.version", "0")
    for latency in (7, 8):
        caplog.clear()
        write_port(tree, "one", latency)
        commit(tree)
        for rev in (None, first):
            ingest(database, [url], rev=rev, targets=["one"], update=True)
        assert latencies(database) == {"gcc/one": latency, f"gcc/one@{first}": 1}
    assert "the whole" not in caplog.text  # what the server allows is remembered
    [result] = ingest(database, [url], rev="1" * 40)
    assert str(result.error) == f"{url}: has no commit {'1' * 40}"


@pytest.mark.parametrize("tips", ["true", "false"])
def test_a_server_that_stops_serving_files_still_gives_the_cached_commit(
    database, tree, configure, tips
):
    url = served(tree)
    ingest(database, [url], targets=["one"])
    git(tree, "branch", "before")
    write_port(tree, "two", 8)
    commit(tree)
    git(tree, "config", "uploadpack.allowTipSHA1InWant", tips)
    configure("protocol.version", "0")
    ingest(database, [url], targets=["two"])
    assert latencies(database) == {"gcc/one": 1, "gcc/two": 2}


def test_a_mistyped_commit_does_not_fetch_the_history(database, tree, caplog):
    [result] = ingest(database, [served(tree)], rev="1" * 40)
    assert "not our ref" in str(result.error)
    assert "the whole" not in caplog.text


def test_a_long_download_shows_progress(database, tree, configure, monkeypatch, caplog):
    hook = "printf 'Counting objects:  50%% (1/2)\\r' >&2; sleep 0.5;"
    configure("uploadpack.packObjectsHook", hook)
    monkeypatch.setattr(command, "PROGRESS_SECONDS", 0.01)
    ingest(database, [served(tree)], targets=["one"])
    assert "git: remote: Counting objects:  50% (1/2)" in caplog.messages


def test_sigterm_stops_git_and_the_next_update_works(database, tree, tmp_path, cache, configure):
    url = served(tree)
    ingest(database, [url], targets=["one"])
    write_port(tree, "one", 7)
    commit(tree)
    os.mkfifo(stalled := tmp_path / "stalled")
    configure("uploadpack.packObjectsHook", f"echo >{stalled}; sleep 600;")
    process = start(database, "ingest", url, "--update")
    stalled.read_text()
    helpers = psutil.Process(process.pid).children(recursive=True)
    process.terminate()
    assert finish(process)[0] == 128 + signal.SIGTERM
    _, left = psutil.wait_procs(helpers, timeout=1)
    assert [each for each in left if each.status() != psutil.STATUS_ZOMBIE] == []
    assert list(cache.glob("*/.git/*.lock")) == []

    configure("--unset", "uploadpack.packObjectsHook")
    [repository] = cache.glob("*/.git")
    (repository / "shallow.lock").touch()  # as SIGKILL leaves it
    ingest(database, [url], targets=["one"], update=True)
    assert latencies(database) == {"gcc/one": 7}


@pytest.fixture
def private_server(tree, configure, monkeypatch):
    """The address of a server of the tree's plain files, which wants a password."""

    password = base64.b64encode(b"me:secr/et").decode()

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] == f"Basic {password}":
                return super().do_GET()
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            return self.end_headers()

        def log_message(self, *_):
            pass

    commit(tree)
    git(tree, "update-server-info")
    configure("http.proxy", "")
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "http")
    monkeypatch.setenv("GIT_TERMINAL_PROMPT", "0")
    with http.server.HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tree)) as server:
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        yield f"127.0.0.1:{server.server_port}/.git"
        server.shutdown()
        thread.join()


def test_a_password_is_neither_stored_nor_shown(database, cache, private_server, caplog):
    old = write(cache / "old/.git/config", '[remote "origin"]\n\turl = https://me:cr/et@host/a\n')
    url = f"http://me:secr/et@{private_server}"
    refused = [f"http://{each}@{private_server}" for each in ("me:cr/et", "secret")]
    failures = ingest(database, [*refused, f"ftp://me:secret@{private_server}"])
    assert [result.status for result in failures] == ["failed"] * 3
    assert statuses(ingest(database, [url], targets=["one"])) == {"gcc/one": "loaded"}
    stored = [path.read_bytes() for path in (database, *cache.rglob("*")) if path.is_file()]
    texts = [*map(str, stored), *map(str, cache.rglob("*")), repr(failures), caplog.text]
    assert [text for text in texts if re.search("cr(/|%2F|)et@|secret", text)] == []
    assert old.read_text() == '[remote "origin"]\n'


@pytest.mark.parametrize(
    ("url", "shown", "given"),
    [
        ("https://me:p@s#s@host/a@b", "https://host/a@b", "https://me:p%40s%23s@host/a@b"),
        ("https://me:p/s@host/a", "https://host/a", "https://me:p%2Fs@host/a"),
        ("https://token@host", "https://host", "https://token@host"),
        ("ssh://me:pass@host:22/a", "ssh://me@host:22/a", "ssh://me@host:22/a"),
        ("git://me:pass@host/a", "git://host/a", "git://host/a"),
        *([url] * 3 for url in ("https://host:80/a@b", "me@host:a", "file:///a:b/c@d")),
    ],
)
def test_what_is_a_password(url, shown, given):
    assert (without_password(url), for_git(url)) == (shown, given)


def test_an_old_git_is_refused(database, tmp_path, monkeypatch):
    write(tmp_path / "bin/git", "#!/bin/sh\necho git version 2.29.3\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    status, messages = finish(start(database, "ingest", tmp_path.as_uri()))
    assert status == 2
    assert "needs git 2.30 or later, but this is git version 2.29.3" in messages
