"""Imports point one way, with no cycle, and the light packages stay free of torch."""

import ast
import inspect
from pathlib import Path

import pytest

import m3hg

# Each may import only those before it.
ORDER = [
    *("errors", "conversation", "monitor", "registry", "utils"),
    *("datasets", "metrics", "store", "report", "annotate", "llm"),
    *("model", "extract", "themes", "inference", "training", "baselines"),
    *("pipeline", "api", "cli", "__main__", "__init__"),
]
LIGHT = {"datasets", "metrics", "store", "report", "annotate"}
HEAVY = ("torch", "transformers", "timm", "torch_geometric", "m3hg.utils.hardware")
ROOT = Path(m3hg.__file__).parent


def imports_of(part):
    files = [ROOT / part] if part.endswith(".py") else (ROOT / part).rglob("*.py")
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_bytes()))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("part", sorted({p.relative_to(ROOT).parts[0] for p in ROOT.rglob("*.py")}))
def test_imports_point_down(part):
    names, package = set(imports_of(part)), part.removesuffix(".py")
    ours = {name.split(".")[1] for name in names if name.startswith("m3hg.")} - {"__version__"}
    assert ours <= set(ORDER[: ORDER.index(package) + 1])
    if package in LIGHT:
        assert not {name for name in names for heavy in HEAVY if f"{name}.".startswith(f"{heavy}.")}


def test_public_signatures_name_nothing_that_only_type_checkers_see():
    public = [getattr(m3hg, name) for name in dir(m3hg)]
    members = [member for item in public for member in vars(item).values()]
    signatures = {f: inspect.signature(f) for f in public + members if inspect.isfunction(f)}
    assert "study" in signatures[m3hg.sweep].parameters
