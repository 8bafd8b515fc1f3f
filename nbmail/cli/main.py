"""The root command: global options, lazy loading of commands, and error reporting."""

import logging
import sys
from collections import UserDict
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from nbmail import __version__
from nbmail.cli import options
from nbmail.cli.commands.delivery_filter import FilterCommand
from nbmail.cli.output import CommandError
from nbmail.errors import UserError
from nbmail.paths import get_default_library_path
from nbmail.util import allocator
from nbmail.util.logs import configure_logging, describe_exception
lazy from nbmail.gui.startup import open_window
lazy from nbmail.library.maintenance.demo import create_demo_library

_logger = logging.getLogger(__name__)

_COMMANDS_BY_MODULE = {
    "mailboxes": ("import", "follow", "classify", "export"),
    "messages": ("list", "label", "unlabel", "undo", "redo"),
    "message_details": ("show",),
    "configuration": ("settings", "rule", "correspondent", "category"),
    "status": ("status",),
    "senders": ("senders",),
    "evaluation": ("evaluate",),
    "maintenance": ("check", "backup", "restore", "remove", "reset"),
    "accounts": ("account",),
    "sync": ("sync",),
    "watcher": ("watch",),
    "moves": ("moves",),
    "thunderbird": ("thunderbird",),
    "delivery_filter": ("filter",),
}


class _LazyCommands(UserDict[str, Any]):
    """Commands by name. A string entry names the module that defines the command."""

    def __getitem__(self, name: str) -> Any:
        entry = self.data[name]
        if not isinstance(entry, str):
            return entry
        members = vars(import_module(f"nbmail.cli.commands.{entry}")).values()
        return next(member for member in members if isinstance(member, click.Command) and member.name == name)


def _set_library_path(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    context.obj = path or context.obj or get_default_library_path()  # a child context inherits `obj`


_DB_OPTION = click.Option(
    ["--db"],
    type=options.PATH_TYPE,
    metavar="PATH",
    expose_value=False,
    callback=_set_library_path,
    help="The library to use, in place of the one in your data folder.",
)


def _add_db_option(command: click.Command) -> None:
    """Make `command` and its subcommands accept --db."""
    if _DB_OPTION not in command.params:
        command.params.append(_DB_OPTION)
        for subcommand in command.commands.values() if isinstance(command, click.Group) else ():
            _add_db_option(subcommand)


class _RootGroup(FilterCommand, click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command = super().get_command(ctx, cmd_name)
        if command and command is not demo:
            _add_db_option(command)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except UserError as error:
            _logger.info("Command %s failed: %s", ctx.invoked_subcommand, describe_exception(error))
            raise CommandError(error) from error
        except UnicodeEncodeError as error:
            raise CommandError(
                f"“{error.object}” is not valid text. Is the terminal set to UTF-8?"
            ) from error
        except click.ClickException, click.Abort, click.exceptions.Exit:
            raise
        except Exception as error:
            _logger.error("Command %s crashed: %s", ctx.invoked_subcommand, describe_exception(error))
            raise
        return result


@click.group(
    cls=_RootGroup,
    commands=_LazyCommands({name: module for module, names in _COMMANDS_BY_MODULE.items() for name in names}),
    invoke_without_command=True,
    params=[_DB_OPTION],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option("--background", is_flag=True, help="Start the window in the tray, or minimised.")
@click.option(
    "--message", type=click.IntRange(0, 2**31 - 1), default=0, metavar="ID", help="Open the window on it."
)
@click.option("--verbose", is_flag=True, help="Log in detail, also to standard error.")
@click.version_option(__version__, prog_name="nbmail")
@click.pass_context
def nbmail(context: click.Context, background: bool, message: int, verbose: bool) -> None:
    """A private spam filter that shows the words behind every verdict.

    With no command, it opens the window.
    """
    configure_logging(logging.DEBUG if verbose else logging.INFO)
    _logger.debug("nbmail %s: %s", __version__, context.invoked_subcommand or "window")
    if context.invoked_subcommand is None:
        context.exit(open_window(context.obj, background=background, message_id=message))


@nbmail.command()
@click.pass_context
def demo(context: click.Context) -> None:
    """Open the window on a throwaway library of sample mail.

    The samples are made up and model-labelled.
    """
    with create_demo_library() as path:
        context.exit(open_window(path, demo=True))


def main() -> None:
    """Run the command in `sys.argv`, and exit with its status."""
    allocator.use_single_arena()
    try:
        # Click would expand %VARIABLES% in any argument, and so put a password into the library.
        nbmail(prog_name="nbmail", windows_expand_args=False)
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()  # otherwise Python flushes it again at exit
        CommandError(f"Cannot use {error.filename or 'standard output'}: {error.strerror or error}.").show()
        sys.exit(1)
