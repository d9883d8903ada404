"""The model card that goes into every model folder."""

from typing import Any

from m3hg.conversation import MODALITY_NAMES

MECAD_TRAIN_CONVERSATIONS = 684
NO_CAUSES = "This model gives emotions only, because its training data had no causes."
NAMES = {"m3hg": "M³HG", "ecsp": "ECSP"}
CORPORA = {
    "ecf": "ECF (Wang et al. 2023): English dialogue from the TV series Friends",
    "semeval": "SemEval-2024 Task 3 (Wang et al. 2024): ECF with cause spans",
    "mecad": "MECAD (Liang et al. 2025): Chinese dialogue from TV series",
}
COLUMNS = {
    "f1_6avg": "6 Avg",
    "f1_4avg": "4 Avg",
    "emotion_f1": "Emotion F1",
    "strict_f1": "Strict span F1",
    "proportional_f1": "Proportional span F1",
    "strict_characters": "Strict (chars)",
    "proportional_characters": "Proportional (chars)",
}


def caveats(corpora: dict[str, int], finds_causes: bool) -> list[str]:
    """What must be said wherever this model's scores are shown."""
    said = []
    if corpora.get("mecad", MECAD_TRAIN_CONVERSATIONS) < MECAD_TRAIN_CONVERSATIONS:
        said.append(
            f"MECAD scores are not like for like with the paper's: this model learned from "
            f"{corpora['mecad']} of its conversations, not {MECAD_TRAIN_CONVERSATIONS}."
        )
    if "sample" in corpora:
        said.append("The sample is a toy with generated media: its scores say nothing of accuracy.")
    if not finds_causes:
        said.append(NO_CAUSES)
    return said


def _fairest(scores: dict[str, Any]) -> dict[str, Any]:
    """SemEval's token rules score ordinarily typed text near zero, so that goes by characters."""
    by_character = scores.get("spans", {}).get("by_character")
    if not by_character:
        return scores
    others = {
        key: value for key, value in scores.items() if key.removesuffix("_f1") not in by_character
    }
    return others | {
        f"{kind}_characters": of["weighted"]["f1"] for kind, of in by_character.items()
    }


def headline_table(scores: dict[str, Any]) -> list[list[str]]:
    """The main figures for each split and, where there are several, each corpus. Header first."""
    rows = {
        f"{corpus} {split}".strip(): _fairest(of)
        for split, overall in scores.items()
        for corpus, of in overall.get("corpora", {"": overall}).items()
    }
    keys = [key for key in COLUMNS if any(key in of for of in rows.values())]
    return [
        ["Data", *(COLUMNS[key] for key in keys)],
        *([name, *(f"{of[k]:.2f}" if k in of else "" for k in keys)] for name, of in rows.items()),
    ]


def model_card(about: dict[str, Any], metrics: dict[str, Any]) -> str:
    public = [name for name in about["corpora"] if name in CORPORA]
    header, *rows = headline_table(metrics["scores"])
    table = [header, ["---"] * len(header), *rows]
    encoders = [
        f"- {MODALITY_NAMES.get(part, part).capitalize()}: `{encoder['name']}` at "
        f"`{encoder['revision']}`{', with a tuned adapter' if encoder.get('adapter') else ''}"
        for part, encoder in about["encoders"].items()
    ]
    data = [
        f"- {CORPORA.get(name, name)}; {n:,} conversations" for name, n in about["corpora"].items()
    ]
    if about["spans"] and "ecf" in public:
        data.append("- ECF's cause spans are those of SemEval-2024 Task 3 (Wang et al. 2024)")
    terms = "The corpora's makers labelled them. They, and so this model, are for research only."
    source = "acted TV dialogue" if public else "the conversations above"
    sections = [
        f"# {NAMES[about['kind']]} model ({', '.join(about['languages'])})",
        "Says who feels what in a conversation, and which turn "
        f"{'and words ' if about['spans'] else ''}caused it. "
        "Run it with `m3hg predict PATH --model FOLDER`.",
        "## Encoders\n\n" + "\n".join(encoders),
        "## Training data\n\n" + "\n".join(data),
        *([terms] if public else []),
        "## Scores\n\nPercentages. Epochs and thresholds were chosen on valid, which flatters it.",
        "\n".join(f"| {' | '.join(line)} |" for line in table),
        *about["caveats"],
        "## Limits",
        f"It infers *expressed* emotion as labelled in {source}, not what anyone feels, and many "
        "of its answers are wrong. Expect less on other kinds of talk, and on rare emotions such "
        "as fear and disgust. It is no basis for decisions about people.",
    ]
    return "\n\n".join(sections) + "\n"
