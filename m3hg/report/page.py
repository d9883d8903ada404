"""The HTML report, put together from its parts. `templates/` draws it."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from m3hg.conversation import MODALITY_NAMES, Conversation
from m3hg.monitor import Monitor
from m3hg.report import reasons
from m3hg.report.layout import TIMELINE_TURNS, lay_out
from m3hg.report.overview import overview
from m3hg.report.playback import Playlist, cut_turns
from m3hg.report.results import Results
from m3hg.report.text import COLOURS, cause_words, clock, shorten
from m3hg.report.themes import Theme
from m3hg.utils.printable import printable

if TYPE_CHECKING:
    from jinja2 import Environment

TEMPLATES = Path(__file__).with_name("templates")
ALL_OPEN_UP_TO = 12  # conversations


@cache
def _environment() -> Environment:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": "{:.0%}".format, "shorten": shorten, "clock": clock}
    environment.globals |= {
        "COLOURS": COLOURS,
        "MODALITY_NAMES": MODALITY_NAMES,
        "TIMELINE_TURNS": TIMELINE_TURNS,
        "cause_words": cause_words,
        "reasons": reasons,
    }
    return environment


def to_html(
    results: Results, themes: Sequence[Theme], include_media: bool, monitor: Monitor
) -> str:
    """One page that needs no network and names no path. `results` must be finished."""
    answers = results.inputs
    has_overview = len(answers) > 1 or bool(themes)
    scripts = ["page.js", *(["summary.js", "browse.js"] if has_overview else [])]
    script = "\n".join((TEMPLATES / name).read_text(encoding="utf-8") for name in scripts)
    page = _environment().get_template("page.html")
    return printable(
        page.render(
            answers=answers,
            layouts=(
                lay_out(answer, None if answer.problem else gold, results.title(answer))
                for answer, gold in zip(answers, results.golds, strict=True)
            ),
            overview=overview(answers, themes) if has_overview else None,
            all_open=len(answers) <= ALL_OPEN_UP_TO,
            turns=sum(len(answer.utterances) for answer in answers),
            read_from=Counter(" + ".join(a.modality_names) for a in answers if a.modalities),
            has_clips=any(u.clip for u in results.turns()),
            playlist=cut_turns(answers, monitor) if include_media else Playlist(),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )


def notebook_html(conversation: Conversation) -> str:
    """A fragment for `_repr_html_`: no script, ids or media, and styles that stay inside it."""
    layout = lay_out(conversation, None, f"Conversation {conversation.id}")
    return printable(_environment().get_template("notebook.html").render(layout=layout))
