"""The public surface of whichever mddb is imported, as one fact a line."""

import dataclasses
import inspect

import click

import mddb
from mddb import cli, rows

VIEWS = ("cpus", "classes", "unit_uses", "forwardings", "instructions", "operands", "outcomes")
REQUIRED = " is required"


def facts(database):
    yield from _command("mddb", cli.mddb)
    yield from _library()
    for name in rows.__all__:
        yield from _row(name, getattr(rows, name))
    for view in VIEWS:
        for position, column in enumerate(database.sql(f"SELECT * FROM {view} LIMIT 0").keys):
            yield f"view {view}: column {position} is {column}"
    yield from (f"rule {row.rule}" for row in database.rules())


def _command(path, command):
    yield path
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for parameter in command.params:
        if parameter in arguments:
            names = [f"argument {arguments.index(parameter)}"]
            yield f"{path}: {names[0]}"
        else:
            names = parameter.opts
            takes = "no value" if parameter.is_flag else "a value"
            yield from (f"{path}: {name} takes {takes}" for name in names)
        if parameter.required:
            yield f"{path}: {names[0]}{REQUIRED}"
        if parameter.multiple or parameter.nargs == -1:
            yield f"{path}: {names[0]} may be repeated"
        for choice in getattr(parameter.type, "choices", ()):
            yield f"{path}: {names[0]} may be {choice}"
    if isinstance(command, click.Group):
        ctx = click.Context(command)
        for name in command.list_commands(ctx):
            yield from _command(f"{path} {name}", command.get_command(ctx, name))


def _library():
    for name in mddb.__all__:
        for base in getattr(mddb, name).__mro__:
            yield f"class {name}: is a {base.__name__}"
    for owner in (mddb.Database, mddb.Answer, mddb.InputError):
        for name, function in inspect.getmembers(owner, inspect.isfunction):
            if not name.startswith("_") or name.endswith("__"):
                yield from _signature(f"{owner.__name__}.{name}", function)


def _signature(path, function):
    yield path
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind is each.VAR_POSITIONAL:
            yield f"{path}: takes any number of arguments from {position}"
            continue
        yield f"{path}: takes {each.name}"
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{path}: argument {position} is {each.name}"
        if each.default is each.empty:
            yield f"{path}: {each.name}{REQUIRED}"
        else:
            yield f"{path}: {each.name} may be left out"


def _row(name, row):
    yield f"row {name}"
    if dataclasses.is_dataclass(row):
        yield f"row {name}: is a dataclass"
    for position, each in enumerate(inspect.signature(row).parameters.values()):
        yield f"row {name}: has {each.name}"
        if issubclass(row, tuple):
            yield f"row {name}: item {position} is {each.name}"
        if each.default is each.empty:
            yield f"row {name}: {each.name}{REQUIRED}"
