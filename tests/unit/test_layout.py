"""The import rules of docs/architecture.md."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

from tests.helpers.messages import make_spam

ROOT = Path(__file__).parents[2]
# A layer may import only those before it.
LAYERS = (
    *("i18n", "errors", "paths", "util", "mail", "mailboxes", "features", "classifier"),
    *("store", "library", "sync", "worker", "gui", "cli", "__main__"),
)
MODULE_PATHS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in (ROOT / "nbmail").rglob("*.py")
}


def iter_imported_modules(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if submodule in MODULE_PATHS else node.module


IMPORTS = {module: set(iter_imported_modules(path)) for module, path in MODULE_PATHS.items()}


def find_importing_layers(*packages):
    prefixes = tuple(f"{package}." for package in packages)
    return {
        module.split(".")[1]
        for module, imported in IMPORTS.items()
        if any(f"{name}.".startswith(prefixes) for name in imported)
    }


def test_layers_import_only_lower_layers():
    assert {module.split(".")[1] for module in MODULE_PATHS} == {*LAYERS, "__init__"}
    for index, layer in enumerate(LAYERS):
        assert find_importing_layers(f"nbmail.{layer}") <= set(LAYERS[index:]), layer


def test_imports_have_no_cycle():
    assert set(TopologicalSorter(IMPORTS).static_order()) >= set(MODULE_PATHS)


def test_package_init_files_import_nothing():
    assert [module for module, imported in IMPORTS.items() if module.endswith("__init__") and imported] == []


def test_qt_is_imported_only_by_gui():
    assert find_importing_layers("PySide6", "pyqtgraph") == {"gui"}


def test_front_ends_import_only_types_from_store():
    assert find_importing_layers("sqlite3", "nbmail.store.connection").isdisjoint({"gui", "cli"})
    imported_names = {
        alias.name
        for module, path in MODULE_PATHS.items()
        if module.startswith(("nbmail.gui", "nbmail.cli"))
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("nbmail.store")
        for alias in node.names
    }
    assert [name for name in imported_names if not name[0].isupper()] == []


def test_cli_startup_loads_no_slow_package():
    code = "import sys, nbmail.cli.main; print(sorted({'PySide6', 'numpy', 'rich'} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_account_modules_load_http_dns_and_oauth_packages_lazily():
    code = (
        "import sys, nbmail.cli.commands.accounts, nbmail.sync.imap.watcher, nbmail.gui.accounts.editor; "
        "print(sorted({'authlib', 'dns', 'requests'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_filter_loads_no_training_or_import_module(trained_path):
    code = (
        "import atexit, sys; from nbmail.__main__ import main; "
        "atexit.register(lambda: print(*sys.modules)); main()"
    )
    command = [sys.executable, "-c", code, "--db", trained_path, "filter"]
    process = subprocess.run(command, input=make_spam(500), capture_output=True)
    unneeded_modules = {
        "nbmail.classifier.trainer",
        "nbmail.mailboxes.source",
        "nbmail.cli.commands.accounts",
    }
    assert unneeded_modules <= set(MODULE_PATHS)
    assert process.returncode == 0
    assert {*unneeded_modules, "multiprocessing", "scipy"}.isdisjoint(process.stdout.decode().split())


def test_scipy_loader_skips_unused_modules():
    code = (
        "import sys; from nbmail.util.scipy_loader import isotonic_regression, minimize, sparse; "
        "print(sorted({'scipy.fft', 'scipy.spatial', 'scipy.special', 'unittest'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_background_indexer_loads_numpy_lazily():
    code = "import sys, nbmail.library.background_indexer; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_mailbox_source_loads_mork_parser_lazily():
    mork = "nbmail.mailboxes.thunderbird.mork"
    assert mork in MODULE_PATHS
    code = f"import sys, nbmail.mailboxes.source; print({mork!r} in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
