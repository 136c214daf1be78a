"""A command group that imports only the command that is run."""

from importlib import import_module
from typing import Any

import click

from mddb.names import near


class LazyGroup(click.Group):
    """``modules`` maps the name of each command to the module of `mddb.cli` that defines it."""

    def __init__(self, *args: Any, modules: dict[str, str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.modules = modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.modules and cmd_name not in self.commands:
            for value in vars(import_module(f"mddb.cli.{self.modules[cmd_name]}")).values():
                if isinstance(value, click.Command) and value.name == cmd_name:
                    self.add_command(value)
        return self.commands.get(cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if name not in self.modules and not name.startswith("-") and not ctx.resilient_parsing:
            ctx.fail(f"there is no command {name}{self._hint(ctx, name)}")
        return super().resolve_command(ctx, args)

    def _hint(self, ctx: click.Context, name: str) -> str:
        for other in self.modules:
            group = self.get_command(ctx, other)
            if isinstance(group, LazyGroup) and name in group.modules:
                return f"; did you mean {other} {name}?"
        return near(name, self.modules)
