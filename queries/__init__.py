"""The SQL queries. Each file holds one, with a comment on its purpose and its named parameters."""

import os
from functools import cache


@cache
def sql(name: str) -> str:
    """Return the text of ``NAME.sql``, where NAME may start with a subfolder."""
    # importlib.resources would add a tenth to the start-up time of a lookup.
    with open(os.path.join(os.path.dirname(__file__), f"{name}.sql"), encoding="utf-8") as file:
        return file.read()
