"""Runs the real command, as a user's script would."""

import io
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import click
import pytest

from mddb.cli import main
from mddb.cli import mddb as root_command

ROOT = Path(__file__).parent.parent


def run(database, *arguments, stdin="", cwd="."):
    """Like `run_process`, but in this process, which has already imported everything."""
    command = ["mddb", "--db", *map(str, (database, *arguments))]
    given, out, err = (
        io.TextIOWrapper(io.BytesIO(data), encoding="utf-8") for data in (stdin.encode(), b"", b"")
    )
    streams = patch.multiple(sys, argv=command, stdin=given, stdout=out, stderr=err)
    with streams, chdir(cwd), pytest.raises(SystemExit) as end:
        main()
    out.seek(0)
    err.seek(0)
    return subprocess.CompletedProcess(command, end.value.code or 0, out.read(), err.read())


def run_process(database, *arguments, stdin="", **options):
    command = [sys.executable, "-m", "mddb", "--db", database, *arguments]
    return subprocess.run(
        command, input=stdin, capture_output=True, encoding="utf-8", check=False, **options
    )


def commands(group=root_command, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield " ".join((*path, name)), command
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
