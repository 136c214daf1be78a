import os

import pytest

from tests.commands import run_process


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("query latency --cpu te", ["tern1", "tern2"]),
        ("audit --source g", ["gcc/tern"]),
        ("query by", ["bypass"]),
    ],
)
def test_the_shell_completes_names(gcc_tern, typed, offered):
    words = f"mddb --db {gcc_tern.path} {typed}"
    shell = {"COMP_WORDS": words, "COMP_CWORD": str(len(words.split()) - 1)}
    result = run_process(
        gcc_tern.path, env={**os.environ, "_MDDB_COMPLETE": "bash_complete", **shell}
    )
    assert result.stdout.split() == [f"plain,{name}" for name in offered]
