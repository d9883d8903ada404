"""The examples in the docs run, with a tiny encoder in place of the pretrained ones."""

import re
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest

from m3hg import registry
from m3hg.datasets import catalogue

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(text_of(p))], ids=lambda p: p.name
)
def test_examples_run(page, model, tiny_encoder, sample, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for name in ("en", "en-fast"):
        shutil.copytree(model, tmp_path / "ready" / name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("m3hg.inference.choosing.PRETRAINED", tmp_path / "ready")
    monkeypatch.setattr("m3hg.extract.sources.MINI_LM", str(tiny_encoder))
    with (
        patch.dict(registry.ENCODERS),
        patch.dict(registry.FUSION_LAYERS),
        patch.dict(registry.NETWORKS),
        patch.dict(catalogue._LOADERS),
    ):
        exec(compile("\n".join(EXAMPLE.findall(text_of(page))), page, "exec"), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
