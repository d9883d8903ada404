"""The model card that goes into every model folder."""

import json
from pathlib import Path
from typing import Any

from m3hg.conversation import MODALITY_NAMES
from m3hg.datasets.corpora import CREDITS
from m3hg.extract.sources import EncoderSource, Kind
from m3hg.inference.config import EncoderRecord, ModelConfig
from m3hg.metrics import SCORE_NAMES

TITLES = {"m3hg": "M³HG", "ecsp": "ECSP"}
CARD_SCORES = ("f1_6avg", "f1_4avg", "strict_f1", "proportional_f1", "emotion_f1", "false_alarms")
BY_CHARACTER = "† Counted in characters, as SemEval's tokens do not fit these labels."


def headline_table(scores: dict[str, Any]) -> tuple[list[list[str]], list[str]]:
    """The main figures for each split and corpus, header first, and any note on them."""
    figures = {
        f"{corpus} {split}".strip(): _figures(of)
        for split, overall in scores.items()
        for corpus, of in overall.get("corpora", {"": overall}).items()
    }
    keys = [key for key in CARD_SCORES if any(key in of for of in figures.values())]
    rows = [[name, *(of.get(key, "") for key in keys)] for name, of in figures.items()]
    marked = any(cell.startswith("†") for row in rows for cell in row[1:])
    return [["Data", *map(SCORE_NAMES.__getitem__, keys)], *rows], [BY_CHARACTER] * marked


def _figures(scores: dict[str, Any]) -> dict[str, str]:
    """SemEval's token rules score ordinarily typed text near zero, so that goes by characters."""
    figures = {key: f"{scores[key]:.2f}" for key in CARD_SCORES if key in scores}
    for kind, of in scores.get("spans", {}).get("by_character", {}).items():
        figures[f"{kind}_f1"] = f"†{of['weighted']['f1']:.2f}"
    return figures


def model_card(config: ModelConfig, scores: dict[str, Any]) -> str:
    figures, notes = headline_table(scores)
    network = config.settings.get("network", config.kind)
    finds = "which turn and words" if config.spans else "which turn"
    causes = f", and {finds} caused it" if config.finds_causes else ". It finds no causes"
    sections = [
        _hub_metadata(config),
        f"# {TITLES.get(network, network)} model ({', '.join(config.languages)})",
        f"Says who feels what in a conversation{causes}. "
        "Run it with `m3hg predict PATH --model FOLDER`.",
        "## Encoders",
        "\n".join(_encoder_line(part, record) for part, record in config.encoders.items()),
        "## Training data",
        *_training_data(config),
        "## Scores",
        "Percentages. Epochs and thresholds were chosen on valid, which flatters it.",
        _table(figures),
        *notes,
        *config.caveats,
        "## Limits",
        "It infers *expressed* emotion as labelled in the data above, not what anyone feels, and "
        "many of its answers are wrong. Expect less on other kinds of talk, and on rare emotions "
        "such as fear and disgust. It is no basis for decisions about people.",
    ]
    return "\n\n".join(sections) + "\n"


def _hub_metadata(config: ModelConfig) -> str:
    """The YAML that the Hugging Face Hub reads, in its JSON-like form."""
    sources = map(EncoderSource.of, config.encoders.values())
    metadata = {
        "library_name": "m3hg",
        "pipeline_tag": "text-classification",
        "language": config.languages,
        "tags": ["emotion-recognition", "emotion-cause-pair-extraction", "conversation"],
        "base_model": [source.name for source in sources if source.kind is Kind.HUB],
    }
    lines = (f"{key}: {json.dumps(value)}" for key, value in metadata.items() if value)
    return "\n".join(["---", *lines, "---"])


def _encoder_line(part: str, record: EncoderRecord) -> str:
    source = EncoderSource.of(record)
    what = {
        Kind.HUB: f"`{source.name}` at `{source.revision}`",
        Kind.FOLDER: f"a local folder, `{Path(source.name).name}`",
        Kind.REGISTERED: f"a registered encoder, `{source.name}`",
        Kind.IMPORTED: f"features imported from `{source.name}`",
        Kind.MEASURED: "prosody, learned from SpeechCueLLM's measures of MELD (no licence stated)",
    }[source.kind]
    adapter = ", with a LoRA adapter" if record.get("adapter") else ""
    return f"- {MODALITY_NAMES.get(part, part).capitalize()}: {what}{adapter}"


def _training_data(config: ModelConfig) -> list[str]:
    rows = [["Corpus", "Conversations", "Terms"]]
    for name, count in config.corpora.items():
        description, terms = CREDITS.get(name, (name, ""))
        rows.append([description, f"{count:,}", terms])
    notes = []
    if config.parents:
        notes.append(f"This includes what it inherits from {' and '.join(config.parents)}.")
    if config.spans and "ecf" in config.corpora:
        notes.append("ECF's cause spans are those of SemEval-2024 Task 3 (Wang et al. 2024).")
    if CREDITS.keys() & config.corpora.keys():
        notes.append("The terms of each corpus hold for this model too.")
    return [_table(rows), *([" ".join(notes)] if notes else [])]


def _table(rows: list[list[str]]) -> str:
    header, *body = rows
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *body])
