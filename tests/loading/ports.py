"""Small GCC trees to ingest, and the command that ingests them."""

import os
import subprocess
import sys
from pathlib import Path

from tests.real_input import program
from tests.store.sample import select

EXAMPLES = Path(__file__).parents[2] / "examples"

PORT = """\
(define_attr "type" "alu,load" (const_string "alu"))
(define_automaton "pipe")
(define_cpu_unit "issue" "pipe")
(define_insn_reservation "the_load" {latency} (eq_attr "type" "load") "issue")
(define_insn "nop" [(const_int 0)] "" "nop")
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def write_port(tree, name, latency=2, more=""):
    """Return the port's main file."""
    write(tree / "gcc/common.md", '(define_register_constraint "r" "GENERAL_REGS" "")\n')
    return write(tree / f"gcc/config/{name}/{name}.md", PORT.format(latency=latency) + more)


def git(folder, *arguments):
    command = [program("git", "git"), "-c", "user.name=T", "-c", "user.email=t@example.invalid"]
    environment = {"PATH": os.environ["PATH"]}
    return subprocess.check_output([*command, *arguments], cwd=folder, env=environment, text=True)


def commit(folder):
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-m", "Change"]):
        git(folder, *arguments)


def latencies(database):
    """The latency of the one reservation of each source."""
    return dict(
        select(database, "SELECT name, latency FROM source s JOIN timing ON source_id = s.id")
    )


def statuses(results):
    return {result.source: result.status for result in results}


def start(database, *arguments, **options):
    """Start the real command, with text pipes for its output."""
    command = [sys.executable, "-m", "mddb", "--db", *map(str, (database, *arguments))]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, **pipes | options)


def finish(process):
    """Its status and messages. Workers share its pipes, so this also waits for all of them."""
    _, messages = process.communicate(timeout=120)
    return process.returncode, messages
