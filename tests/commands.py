"""Runs the real command, as a user's script would."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def run(database, *arguments, stdin="", **options):
    command = [sys.executable, "-m", "mddb", "--db", database, *arguments]
    return subprocess.run(
        command, input=stdin, capture_output=True, encoding="utf-8", check=False, **options
    )
