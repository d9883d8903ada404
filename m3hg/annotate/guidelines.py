"""The project's guidelines. Until someone edits them, each reader gets their own language."""

from pathlib import Path

from markdown_it import MarkdownIt

from m3hg.annotate.project import GUIDELINES, Project
from m3hg.annotate.refusals import Conflict
from m3hg.utils.files import digest, write_text

TEMPLATES = Path(__file__).with_name("templates")


def stock_file(language: str) -> Path:
    """The guidelines that a new project starts with, in "en" or "zh"."""
    return TEMPLATES / f"guidelines.{language}.md"


def read_guidelines(project: Project, language: str) -> dict[str, str]:
    """The guidelines, as Markdown and as HTML in which any markup of theirs is only text."""
    text = stored = _stored(project)
    stock = {code: stock_file(code).read_text("utf-8") for code in ("en", "zh")}
    if stored in stock.values():
        text = stock[language]
    return {"text": text, "html": MarkdownIt("js-default").render(text), "version": digest(stored)}


def save_guidelines(project: Project, text: str, version: str) -> None:
    """Replace the given version of the guidelines."""
    with project.transaction():
        if digest(_stored(project)) not in (version, digest(text)):
            raise Conflict(
                "Not saved: the guidelines were changed elsewhere. Copy your text, then reload.",
                "未保存：指南已在别处修改。请复制你的文字后刷新页面。",
            )
        write_text(project.folder / GUIDELINES, text)


def _stored(project: Project) -> str:
    path = project.folder / GUIDELINES
    return path.read_text("utf-8-sig", errors="replace") if path.exists() else ""
