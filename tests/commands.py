"""Runs the real command, as a user's script would."""

import subprocess
import sys
from pathlib import Path

import click

from mddb.cli import mddb as root_command

ROOT = Path(__file__).parent.parent


def run(database, *arguments, stdin="", **options):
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
