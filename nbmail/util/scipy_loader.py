"""The parts of scipy that nbmail uses, imported in under half of the usual time and 30 MB less memory.

Import this module lazily, in place of scipy. A deferred module still loads when something uses it.
"""

import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

lazy from scipy import sparse
lazy from scipy.optimize import isotonic_regression, minimize

__all__ = ["isotonic_regression", "minimize", "sparse"]

# These solvers import scipy.fft, scipy.spatial and scipy.special.
_UNUSED_SOLVERS = ("_linprog", "_shgo", "_dual_annealing", "_differentialevolution", "_milp", "_qap")


def preload_optimizer() -> object:
    """Import and return `minimize`, at a time when the caller would otherwise be idle."""
    return minimize


def _defer_module(name: str, lazy_submodules: tuple[str, ...] = ()) -> None:
    """Register the submodule `name`, unless it is loaded, to be executed at its first attribute access.

    It then treats its imports of `lazy_submodules` as lazy (PEP 810).
    """
    if name not in sys.modules and (spec := find_spec(name)) and spec.loader:
        spec.loader = LazyLoader(spec.loader)
        module = sys.modules[name] = module_from_spec(spec)
        vars(module)["__lazy_modules__"] = [f"{name}.{submodule}" for submodule in lazy_submodules]
        spec.loader.exec_module(module)
        package_name, _, attribute = name.rpartition(".")
        setattr(sys.modules[package_name], attribute, module)


# scipy copies numpy's namespace, which would load these two, and with them unittest, argparse and pytest.
_defer_module("numpy.f2py")
_defer_module("numpy.testing")
_defer_module("scipy.optimize", _UNUSED_SOLVERS)
