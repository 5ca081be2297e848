"""The paper's figures for scripts and notebooks. This file is installed as the module `raterscope`.

A user's own dashboard.py hides our package `dashboard`, so the figures come from a private copy of it, which is
imported from beside the engine and leaves that name as it was.
"""

import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType

import hrm_engine

__all__ = ["figures"]


def _take_out() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] == "dashboard"}


_spec = PathFinder.find_spec("dashboard", [str(Path(hrm_engine.__file__).parents[1])])
assert _spec is not None
_theirs = _take_out()
try:
    sys.modules["dashboard"] = module_from_spec(_spec)
    from dashboard.reports.figures import paper_figures as figures
finally:
    _take_out()
    sys.modules.update(_theirs)
