"""Text extraction, prediction, and the way from raw text to a fitted model."""

import json
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

import m3hg
from benchmarks.measure import Timing, agreement, in_turns, process, show, timed
from m3hg.conversation import Conversation
from m3hg.extract.backbone import MAX_TOKENS
from m3hg.extract.loading import quiet_transformers
from m3hg.extract.sources import MINI_LM, ROBERTA, EncoderSource
from m3hg.extract.tokens import tokenise
from m3hg.inference.two_stage import TwoStage
from m3hg.monitor import SILENT
from m3hg.store import Store
from m3hg.utils.batching import in_chunks
from m3hg.utils.hardware import matmul_rate

PAPER_EPOCHS = 50


def repeated(conversations: list[Conversation], size: int) -> list[Conversation]:
    """`size` conversations. A copy starts with its number, or it would not be encoded again."""
    result = []
    for number, conversation in zip(range(size), cycle(conversations), strict=False):
        first, *rest = conversation.utterances
        if copy := number // len(conversations):
            first = replace(first, text=f"{copy} {first.text}")
        result.append(replace(conversation, utterances=[first, *rest]))
    return result


def write_table(path: Path, conversations: list[Conversation]) -> Path:
    records = [
        {"conversation": n, "speaker": u.speaker, "text": u.text}
        for n, conversation in enumerate(conversations)
        for u in conversation.utterances
    ]
    path.write_text(json.dumps(records))
    return path


def plain(work: Path, conversations: list[Conversation], mode: str, repeats: int = 1) -> Timing:
    """The stock encoder on the same tokens. The result is its features and the token count."""
    folder = EncoderSource.find(ROBERTA).folder()
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokens = [tokenise(c, tokenizer, MAX_TOKENS) for c in conversations]
    rows = [(t.rows[0].ids.tolist(), t.rows[0].turns.group.tolist()) for t in tokens]
    (work / "rows.json").write_text(json.dumps(rows))
    files = work / "rows.json", work / "plain.npy"
    timing = process("benchmarks.plain_text", folder, *files, mode, repeats=repeats)
    return replace(timing, result=(np.load(files[1]), sum(map(len, tokens))))


def extraction(work: Path, conversations: list[Conversation], device: torch.device) -> None:
    table, store = write_table(work / "text.json", conversations), work / f"{len(conversations)}.h5"
    command = ["extract", "--dataset", table, "--frozen", "--text-encoder", ROBERTA, "--out", store]
    ours = process("m3hg", *command)
    config = AutoConfig.from_pretrained(EncoderSource.find(ROBERTA).folder())
    with Store(store) as opened:
        last_layer = opened.features.values["t"][:, -config.hidden_size :]
    for mode in ("unpadded", "padded"):
        baseline = plain(work, conversations, mode)
        note = agreement(last_layer, baseline.result[0])
        show(f"text, {len(conversations)} conversations, against {mode}", ours, baseline, note)
    operations = 24 * config.hidden_size**2 * config.num_hidden_layers * baseline.result[1]
    rate = matmul_rate(device, 30)
    print(
        f"  {operations / ours.seconds / rate:.0%} of {rate / 1e9:.0f} GFLOP/s, start-up included"
    )


def pretrained(work: Path, conversations: list[Conversation], models: list[str]) -> None:
    """All of `predict`, against the unpadded encoder alone. One conversation times the start-up."""
    parts = conversations[:1], conversations
    tables = [write_table(work / f"{len(part)}.json", part) for part in parts]
    cases = [partial(plain, work, part, "unpadded") for part in parts]
    predict = partial(process, "m3hg", "predict", "--format", "json", "--model")
    cases += [partial(predict, model, table) for model in models for table in tables]
    baseline, *results = in_chunks(in_turns(cases), len(parts))
    for model, ours in zip(models, results, strict=True):
        show(f"predict with {model}, {len(conversations)} conversations", ours[1], baseline[1])
        rest = [replace(all_, seconds=all_.seconds - one.seconds) for one, all_ in (ours, baseline)]
        show("the same after start-up", *rest)


def scaling(work: Path, conversations: list[Conversation]) -> None:
    """Ten times the corpus, with a small encoder so that everything around it shows."""
    for size in (len(conversations), 10 * len(conversations)):
        table = write_table(work / "many.json", repeated(conversations, size))
        store = work / f"many{size}.h5"
        command = ["extract", "--dataset", table, "--text-encoder", MINI_LM, "--out", store]
        show(f"extract, {size} conversations", process("m3hg", *command))
    show("the same with nothing changed", process("m3hg", *command, repeats=3))


def prediction(work: Path, conversations: list[Conversation], device: torch.device) -> None:
    turns = [u for conversation in conversations for u in conversation.utterances]
    ten = Conversation(1, [replace(u, turn=n) for n, u in enumerate(turns[:10], 1)])
    cold = process(
        "m3hg", "predict", write_table(work / "ten.json", [ten]), "--model", "en", repeats=3
    )
    bare = plain(work, [ten], "unpadded", repeats=3)
    show(f"predict, ten turns of {bare.result[1]} tokens, cold", cold, bare)
    pipeline = m3hg.Pipeline("en")
    pipeline(ten)
    show("the same, warm", timed(lambda: pipeline(ten), 7))
    predictor = TwoStage.load(pipeline.model, device, SILENT)
    predictor.predict([ten], None)
    with_spans = timed(lambda: predictor.predict([ten], None), 7)
    predictor.fitted.span_head = None
    show(
        "with spans, against without", with_spans, timed(lambda: predictor.predict([ten], None), 7)
    )


def raw_to_fitted(work: Path, corpus: Path, device: torch.device) -> None:
    """The default two commands, against 50 end-to-end epochs as timed steps foretell them."""
    steps = [
        process("m3hg", "extract", "--dataset", corpus, "--out", work / "whole.h5"),
        process("m3hg", "fit", "--features", work / "whole.h5", "--out", work / "whole"),
    ]
    ours = Timing(sum(s.seconds for s in steps), max(s.gigabytes for s in steps))
    with quiet_transformers():
        model = AutoModel.from_pretrained(EncoderSource.find(ROBERTA).folder()).to(device).train()
    batch = 1 if device.type == "cpu" else 16
    ids = torch.randint(5, 1000, (batch, MAX_TOKENS), device=device)

    def step() -> None:  # the encoder alone, with no graph and no update: this favours the paper
        model(ids).last_hidden_state.square().mean().backward()

    step()
    paper = timed(step, 2)
    with Store(work / "whole.h5") as store:
        count = sum(c.split == "train" for c in store.conversations)
    paper.seconds *= PAPER_EPOCHS * count / batch
    show(f"raw text to a model, {count} training conversations", ours, paper)
