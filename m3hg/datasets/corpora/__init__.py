"""The public corpora, a module each, and what a model card says of them."""

from typing import NamedTuple


class Credit(NamedTuple):
    description: str  # one line, with the citation
    terms: str


CREDITS = {
    "ecf": Credit(
        "ECF (Wang et al. 2023): English dialogue from the TV series Friends",
        "GPL-3.0; the dialogue is its studio's, so for research only",
    ),
    "semeval": Credit(
        "SemEval-2024 Task 3 (Wang et al. 2024): ECF with cause spans",
        "GPL-3.0; the dialogue is its studio's, so for research only",
    ),
    "mecad": Credit(
        "MECAD (Liang et al. 2025): Chinese dialogue from TV series",
        "the dialogue is its studios', so for research only",
    ),
    "reccon": Credit(
        "RECCON (Poria et al. 2021): everyday English dialogue from DailyDialog "
        "(Li et al. 2017), with causes and spans",
        "DailyDialog is CC BY-NC-SA 4.0, so not for commercial use",
    ),
    "mecesd": Credit(
        "MECESD (github.com/wwwper/MECES): Chinese dialogue from TV series, with causes",
        "no licence is stated; the dialogue is its studios', so for research only",
    ),
    "goemotions": Credit(
        "GoEmotions (Demszky et al. 2020): English Reddit comments with emotions, and no causes",
        "Apache-2.0",
    ),
    "written-support": Credit(
        "Customer support in English, written for m3hg by a language model and model-labelled",
        "MIT",
    ),
    "written-talk": Credit(
        "Long talks, chats and meetings in English, written for m3hg by a language model and "
        "model-labelled",
        "MIT",
    ),
    "service": Credit(
        "Schema-Guided Dialogue (Rastogi et al. 2020), as selected by Sun et al. 2021: "
        "English booking chats, with no emotion labels",
        "CC BY-SA 4.0",
    ),
}
