"""The `settings`, `rule`, `correspondent` and `category` commands."""

import sys
from pathlib import Path
from typing import Any

import click

from nbmail.classifier.settings import CALIBRATION_METHODS, WORD_MODEL_NAMES
from nbmail.cli.options import open_library, open_library_for_training
from nbmail.cli.output import confirm_or_abort, echo, echo_error, json_option, print_json, show_progress_bar
from nbmail.cli.serializers import serialize_contact, serialize_settings
lazy from nbmail.library import contacts
lazy from nbmail.library.library import update_settings
lazy from nbmail.library.training.categories import (
    add_category,
    list_categories,
    remove_category,
    rename_category,
)
lazy from nbmail.library.training.sender_rules import (
    add_sender_rule,
    describe_ignored_allow_rules,
    list_sender_rules,
    remove_sender_rule,
)
lazy from nbmail.library.training.trainer import rebuild_if_pending
lazy from nbmail.mail.sender_patterns import (
    PROVIDER_BLOCK_WARNING,
    extract_address_or_domain,
    is_provider_domain,
)


@click.command()
@click.option("--spam-from", "spam_threshold", type=float, help="The probability from which mail is spam.")
@click.option(
    "--good-below", "ham_threshold", type=float, help="The probability below which mail is not spam."
)
@click.option(
    "--word-model", type=click.Choice(WORD_MODEL_NAMES), help="Without --alpha, it gets its own default."
)
@click.option("--alpha", type=float, help="The smoothing.")
@click.option("--top-words", type=int, help="Keep only the most informative words. 0 keeps all.")
@click.option("--calibration", type=click.Choice(CALIBRATION_METHODS))
@json_option
def settings(as_json: bool, **options: Any) -> None:
    """Show the settings, after changing those given."""
    changes = {name: value for name, value in options.items() if value is not None}
    if "word_model" in changes:
        changes.setdefault("alpha", None)
    if changes:
        with open_library_for_training(create=True) as (library, _):
            current = update_settings(library, **changes)
    else:
        with open_library() as library:
            current = library.read_settings()
    values = serialize_settings(current)
    if as_json:
        print_json(values)
    else:
        for name, value in values.items():
            echo(f"{name.replace('_', '-'):13}{value}")


@click.command()
@click.argument("action", type=click.Choice(["list", "allow", "block", "remove"]), default="list")
@click.argument("sender", required=False)
@click.option("--yes", is_flag=True, help="Do not ask before blocking a whole mail provider.")
def rule(action: str, sender: str | None, yes: bool) -> None:
    """Always allow or block an address or a domain."""
    if action != "list" and sender is None:
        raise click.UsageError("Name an address or a domain.")
    if sender and action == "block" and is_provider_domain(pattern := extract_address_or_domain(sender)):
        echo_error(PROVIDER_BLOCK_WARNING)
        # Outside a terminal, standard input belongs to the calling script and holds no answer.
        confirm_or_abort(f"Block everyone at {pattern}?", yes or not sys.stdin.isatty())
    with open_library(create=True if action in ("allow", "block") else None) as library:
        if sender and action == "remove":
            remove_sender_rule(library, sender)
        elif sender and action != "list":
            new_rule = add_sender_rule(library, sender, action == "allow")
            if new_rule.is_allowed:
                for warning in describe_ignored_allow_rules(library, [new_rule.pattern]):
                    echo_error(warning)
        for sender_rule in list_sender_rules(library):
            echo(f"{'allow' if sender_rule.is_allowed else 'block'}  {sender_rule.pattern}")


@click.command()
@click.argument("action", type=click.Choice(["list", "add", "remove", "import"]), default="list")
@click.argument("arguments", nargs=-1, metavar="[ADDRESS... | FILE.vcf...]")
@json_option
def correspondent(action: str, arguments: tuple[str, ...], as_json: bool) -> None:
    """List or change your contacts: the people you write to.

    Their mail is protected. They are taken from Sent folders and from vCard files.
    """
    if (action == "list") == bool(arguments):
        raise click.UsageError("add and remove take addresses, import takes vCard files, and list nothing.")
    with open_library(create=True if action in ("add", "import") else None) as library:
        with show_progress_bar() as progress:
            rebuild_if_pending(library, progress)  # after an upgrade, this reads the Sent folders
        match action:
            case "add":
                with library.write_transaction():
                    added = {contacts.add_contact(library, address) for address in arguments}
                echo(f"{len(added):,} added.")
            case "remove":
                contacts.remove_contacts(library, arguments)
                echo(f"{len(arguments):,} removed.")
            case "import":
                echo(f"{contacts.import_vcards(library, map(Path, arguments)):,} added.")
            case "list":
                for contact in contacts.load_contacts(library):
                    if as_json:
                        print_json(serialize_contact(contact))
                    else:
                        echo(f"{contact.source:7}{contact.address}  {contact.name}".rstrip())


@click.command()
@click.argument("action", type=click.Choice(["list", "add", "rename", "remove"]), default="list")
@click.argument("names", nargs=-1, metavar="[NAME [NEW-NAME]]")
def category(action: str, names: tuple[str, ...]) -> None:
    """Manage kinds of non-spam mail, such as Receipts."""
    with open_library(create=True if action == "add" else None) as library:
        match action, names:
            case "add", (name,):
                add_category(library, name)
            case "rename", (old, new):
                rename_category(library, old, new)
            case "remove", (name,):
                remove_category(library, name)
            case "list", ():
                pass
            case _:
                raise click.UsageError("add and remove take one name, rename two, and list none.")
        names = tuple(list_categories(library))
    for name in names:
        echo(name)
