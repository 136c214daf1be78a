"""Resolves an LLVM source's instructions and classes on each of its models, as tblgen does."""

import sqlite3
from typing import cast

from sqlalchemy import Connection

from mddb.store.expressions import source_expressions
from mddb.timing.llvm.derive.classes import add_classes
from mddb.timing.llvm.derive.conditions import Conditions
from mddb.timing.llvm.derive.declared import Declared
from mddb.timing.llvm.derive.instructions import add_instructions
from mddb.timing.llvm.derive.machine import Lists, Machine
from mddb.timing.llvm.derive.output import Output


def derive(connection: Connection, source_id: int) -> None:
    """Write the derived rows of a source that has none."""
    raw = cast("sqlite3.Connection", connection.connection.driver_connection)
    declared = Declared(raw, source_id)
    expressions = source_expressions(raw, source_id)
    asked = {case.condition for cases in declared.cases.values() for case in cases}
    conditions = Conditions(expressions, filter(None, asked))
    output = Output(connection, source_id, expressions)
    lists = Lists(declared)
    machines = {
        model.id: Machine(declared, model, lists, conditions, output)
        for model in declared.models
        if model.kind in ("machine_model", "both")
    }
    add_instructions(declared, machines, conditions, output)
    add_classes(declared, machines.values(), output)
    output.flush()
