"""Imports go one way, the engine knows nothing of the pages, and a file's path says whether it may call Streamlit."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ORDER = {
    "hrm_engine": [
        *("errors", "arithmetic", "wording", "simulate", "settings", "ratings", "projects", "classical", "quality"),
        *("model", "drift", "monitoring", "training", "psychometrics"),
    ],
    "dashboard": [
        *("paths", "text", "charts", "reports", "runtime", "session", "widgets", "navigation", "parts", "pages"),
        *("app", "commands"),
    ],
}
FORBIDDEN = {
    "hrm_engine": {"dashboard", "streamlit", "plotly"},
    **{f"dashboard/{name}": {"streamlit"} for name in ("paths", "text", "charts", "reports")},
}
# `read_ratings` opens a project, whose store is built on the reader. It imports the store when it is called.
BACKWARDS = {("hrm_engine/ratings/reader/reading.py", "projects")}


def imported(path):
    """Each import as its dotted parts, the imported name included."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)


def modules(package):
    """Each module's path from the root, with the name of its layer."""
    paths = [path.relative_to(ROOT) for path in (ROOT / package).rglob("*.py")]
    assert len(paths) > len(ORDER[package])
    return [(path, path.parts[1].removesuffix(".py")) for path in paths if path.parts[1] != "__init__.py"]


@pytest.mark.parametrize("package", ORDER)
def test_each_layer_imports_only_those_before_it(package):
    order = ORDER[package]
    for path, layer in modules(package):
        for top, *inner in imported(ROOT / path):
            if top == package and (path.as_posix(), inner[0]) not in BACKWARDS:
                assert order.index(inner[0]) <= order.index(layer), f"{path} imports {inner[0]}"


@pytest.mark.parametrize("package", ORDER)
def test_numbers_charts_and_reports_do_without_streamlit(package):
    for path, layer in modules(package):
        forbidden = FORBIDDEN.get(package) or FORBIDDEN.get(f"{package}/{layer}", set())
        assert not forbidden & {top for top, *_ in imported(ROOT / path)}, path


def test_the_dashboard_has_a_handful_of_loose_modules():
    assert len(list((ROOT / "dashboard").glob("*.py"))) <= 10
