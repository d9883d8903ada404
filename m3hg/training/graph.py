"""Train a network on a store's train split, and make every choice on its valid split."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from m3hg.conversation import EMOTIONS, MODALITIES, MODALITY_NAMES
from m3hg.errors import M3hgError
from m3hg.inference.fitted import Fitted, read_inputs
from m3hg.model.adapter import Adapter
from m3hg.model.base import feature_readers
from m3hg.model.batch import IGNORED_LOGIT, Inputs, collate
from m3hg.model.config import FitConfig
from m3hg.model.ensemble import Ensemble
from m3hg.model.losses import balancing_factors, likelihood_loss, paper_loss
from m3hg.model.segments import Segment, cut_segments
from m3hg.monitor import SILENT, Monitor
from m3hg.registry import find_network
from m3hg.store import Features, Store
from m3hg.training.trainer import History, Trainer
from m3hg.training.validation import calibrate, choose_threshold, validation_score
from m3hg.utils.batching import balanced, in_chunks

FEWEST_STEPS = 200  # a small corpus gets more epochs, up to five times as many
TEXT_DROPPED_SHARE = 0.75  # of the conversations that lose a modality
# Tuning heads carry the score from the first epoch on, so chance could keep an untrained network.
MARGIN_BESIDE_HEADS = 1.0
STATISTICS_SEGMENTS = 500  # enough to standardise by


def labelled_split(store: Store, name: str) -> Features:
    conversations = store.conversations
    part = store.features.select(
        [i for i, c in enumerate(conversations) if c.split == name and c.labelled]
    )
    if not part.conversations:
        raise M3hgError(
            f"{store.path}: no labelled conversation in a {name} split. Extract from at least "
            "two conversations that have `emotion` and `causes` columns."
        )
    return part


def usable_modalities(store: Store) -> tuple[str, ...]:
    """Those with real features among the training conversations."""
    rows, present = labelled_split(store, "train").rows(), store.features.present
    return tuple(m for m in MODALITIES if m in present and present[m][rows].any())


def feature_widths(store: Store, config: FitConfig) -> dict[str, int]:
    widths = {name: int(matrix.shape[1]) for name, matrix in store.features.values.items()}
    if "t" in widths and not config.all_text_layers:
        widths["t"] //= store.provenance["encoders"]["t"]["taps"]
    return widths


def fit_graph(
    store: Store, config: FitConfig, device: torch.device, monitor: Monitor = SILENT
) -> tuple[Fitted, History]:
    config = _with_modalities(store, config)
    train, valid = labelled_split(store, "train"), labelled_split(store, "valid")
    heads = Adapter.from_bytes(adapter).heads if (adapter := store.adapter) else None
    torch.manual_seed(config.seed)
    ensemble = Ensemble(config, feature_widths(store, config), heads).to(device)
    fitted, network = Fitted(config, ensemble, device), ensemble.network
    training = cut_segments(train.conversations)
    if config.standardise:
        _standardise(fitted, train, training)
    alphas = None
    if not config.cross_entropy:
        labels = collate(training, device, config.conditional_pairs)[1]
        alphas = balancing_factors(labels, len(EMOTIONS))

    def loss(batch: Sequence[Segment]) -> Tensor:
        turns, labels = collate(batch, device, emotional_rows_only=config.conditional_pairs)
        inputs = read_inputs(train, batch, config.modalities, device)
        if "t" in config.modalities and len(config.modalities) > 1:
            _drop_modalities(inputs, turns.lengths, config.modality_dropout)
        logits = network(ensemble.for_network(inputs), turns)
        if alphas is None:
            return likelihood_loss(logits, labels)
        return paper_loss(logits, labels, config.focal_gamma, alphas)

    def validate() -> float:
        return validation_score(valid.conversations, calibrate(fitted, valid), config.joint_scores)

    history = Trainer(
        "Fitting",
        ensemble,
        [(network, config.learning_rate)],
        loss,
        validate,
        seed=config.seed,
        weight_decay=config.weight_decay,
        ema_decay=config.ema_decay,
        margin=MARGIN_BESIDE_HEADS if ensemble.tuning_heads else 0.0,
        monitor=monitor,
    ).run(_plan(training, train, config))
    fitted.round_to_half()
    probabilities = calibrate(fitted, valid)
    fitted.threshold, _ = choose_threshold(valid.conversations, probabilities, config.joint_scores)
    if not any(conversation.triplets for conversation in train.conversations):
        # An untrained pair head would invent causes.
        ensemble.late_fusion.pair_bias.fill_(IGNORED_LOGIT)
    return fitted, history


def _with_modalities(store: Store, config: FitConfig) -> FitConfig:
    usable = usable_modalities(store)
    lacking = [MODALITY_NAMES[m] for m in config.modalities if m not in usable]
    if lacking or not usable:
        raise M3hgError(
            f"{store.path}: its train split has no {' or '.join(lacking) or 'usable'} features. "
            "Add them with `m3hg extract --media DIR`, or leave them out of --modalities."
        )
    reads = find_network(config.network).reads
    modalities = tuple(m for m in config.modalities or usable if m in reads)
    if not modalities or len(modalities) < len(config.modalities):
        raise M3hgError(
            f"{config.network} reads only {' and '.join(MODALITY_NAMES[m] for m in reads)}. "
            "Choose another --network or other --modalities."
        )
    return replace(config, modalities=modalities)


def _standardise(fitted: Fitted, train: Features, segments: list[Segment]) -> None:
    for reader in feature_readers(fitted.ensemble.network):
        present = train.present[reader.modality]
        having = [
            s
            for s in segments
            if present[train.starts[s.conversation] + np.array(s.window.seen)].any()
        ]
        sample = having[:: math.ceil(len(having) / STATISTICS_SEGMENTS)]
        inputs = read_inputs(train, sample, [reader.modality], fitted.device)
        rows = reader.raw(fitted.ensemble.for_network(inputs))
        reader.measure(rows[inputs.present[reader.modality]])


def _drop_modalities(inputs: Inputs, lengths: list[int], share: float) -> None:
    """Hide some conversations' text, so that media is learned, and others' media, as users may."""
    chance = torch.rand(len(lengths)).repeat_interleave(torch.tensor(lengths))
    no_text = chance < share * TEXT_DROPPED_SHARE
    no_media = ~no_text & (chance < share)
    for m, present in inputs.present.items():
        present &= ~(no_text if m == "t" else no_media).to(present.device)


def _plan(
    segments: list[Segment], train: Features, config: FitConfig
) -> list[list[Sequence[Segment]]]:
    segments = balanced(segments, lambda s: train.conversations[s.conversation].corpus)
    steps = math.ceil(len(segments) / config.batch_size)
    count = min(max(config.epochs, math.ceil(FEWEST_STEPS / steps)), 5 * config.epochs)
    random = np.random.default_rng(config.seed)
    return [
        in_chunks([segments[i] for i in random.permutation(len(segments))], config.batch_size)
        for _ in range(count)
    ]
