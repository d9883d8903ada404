"""Imports point one way, and the light packages stay free of torch."""

import ast
from pathlib import Path

import pytest

import m3hg

LEVELS = [
    {"conversation", "errors", "monitor", "files", "words", "windows", "batching", "registry"},
    {"hardware", "executor", "console", "datasets", "languages", "metrics", "store", "report"},
    {"model", "annotate", "llm"},
    {"extract", "spans", "training"},
    {"predictor", "pipeline", "workflow"},
    {"cli", "__init__", "__main__"},
]
LIGHT = {"datasets", "metrics", "store", "report", "annotate"}
HEAVY = {"torch", "transformers", "timm", "torch_geometric", "m3hg.utils.hardware", "m3hg.model"}
ROOT = Path(m3hg.__file__).parent


def level(part):
    return next(number for number, parts in enumerate(LEVELS) if part in parts)


@pytest.mark.parametrize("part", sorted({p.relative_to(ROOT).parts[0] for p in ROOT.rglob("*.py")}))
def test_imports_point_down(part):
    files = [ROOT / part] if part.endswith(".py") else (ROOT / part).rglob("*.py")
    part, names = part.removesuffix(".py"), set()
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_bytes()))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
    ours = {name.split(".")[1] for name in names if name.startswith("m3hg.")} - {"__version__"}
    assert not {other for other in ours if level(other) > level(part)}
    if part in LIGHT:
        assert not {name for name in names for heavy in HEAVY if f"{name}.".startswith(f"{heavy}.")}
