"""No option, of any command, silently keeps only the last of its values."""

import click
import pytest

from mddb import QueryError
from mddb.cli import mddb
from tests.commands import commands, run

SINGLE = [
    (*path.split(), option.opts[0], option.opts[-1])
    for path, command in [("", mddb), *commands()]
    for option in command.params
    if isinstance(option, click.Option) and not (option.multiple or option.is_flag)
]


@pytest.mark.parametrize("case", SINGLE, ids=" ".join)
def test_two_values_for_an_option_that_takes_one_are_refused(case):
    *path, first, last = case
    with pytest.raises(QueryError, match="takes one value, but got a and b"):
        mddb.main([*path, first, "a", last, "b"], standalone_mode=False)


def test_the_same_value_twice_and_a_term_that_looks_like_an_option_pass(gcc_tern):
    assert run(gcc_tern.path, "sources", "--format=json", "--format", "json").returncode == 0
    result = run(gcc_tern.path, "query", "reservations", "--unit", "a", "--", "--unit=b")
    assert "'a' matches no unit" in result.stderr


def test_a_batch_refuses_them_too(gcc_tern):
    lines = "query patterns --op plus --op mult\nsql 'SELECT :a' --param a=1 --param a=2"
    first, second = run(gcc_tern.path, "batch", stdin=lines).stdout.splitlines()
    assert "--op takes one value" in first
    assert "binds a to both 1 and 2" in second
