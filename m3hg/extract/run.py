"""`m3hg extract`: work out what the store lacks, compute that, and write it.

torch is imported only once there is something to compute, so a rerun answers at once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from m3hg import __version__
from m3hg.conversation import MODALITIES, MODALITY_NAMES, Conversation, Utterance
from m3hg.datasets.language import by_language
from m3hg.datasets.lineage import Lineage
from m3hg.errors import M3hgError
from m3hg.extract import plan as keys
from m3hg.extract import prosody
from m3hg.extract.imported import import_features
from m3hg.extract.request import HIDDEN_LAYERS, Request, TextModel, Tuner
from m3hg.extract.sources import INT8_OPTIONS, EncoderSource, Kind, default_encoders, media_encoder
from m3hg.monitor import SILENT, Monitor
from m3hg.store.layout import WORDS, Entry, conversation_to_json
from m3hg.store.writer import Plan, StoreWriter, writing
from m3hg.utils.batching import by_length, in_chunks
from m3hg.utils.files import content_hash, digest, replacing
from m3hg.utils.memory import release_gpu_memory
from m3hg.utils.workers import Workers, cpu_count

SHARD_CHARACTERS = 24_000
SHARD_CLIPS = 128


def extract(
    conversations: Sequence[Conversation], out: Path, request: Request, monitor: Monitor = SILENT
) -> Path:
    """Bring the store at `out` up to date with `conversations`."""
    with writing(out) as writer:
        Extraction(list(conversations), request, writer, monitor).run()
    return out


@dataclass
class Extraction:
    conversations: list[Conversation]
    request: Request
    writer: StoreWriter
    monitor: Monitor

    def run(self) -> None:
        old = self.writer.old
        if old and not self.request.overwrite:
            keys.refuse_other_corpus(old, self.conversations)
        self.before: dict[str, Any] = old.provenance if old else {"encoders": {}}
        self.encoders: dict[str, dict[str, Any]] = {}
        self.adapter: bytes | None = None
        self.tuning_key: str | None = None
        self.lineage = Lineage()
        self.plan: Plan = {}
        # Media is planned first, so that a mistake there does not wait behind an hour's tuning.
        for modality in reversed(self._modalities()):
            self._plan_text() if modality == "t" else self._plan_media(modality)
        self._encode()

        records = [conversation_to_json(c) for c in self.conversations]
        provenance: dict[str, Any] = {
            "encoders": {m: self.encoders[m] for m in MODALITIES if m in self.encoders},
            "text_choice": {"tuning_key": self.tuning_key},
            "lineage": self.lineage.to_record(),
            "languages": self.languages,
        }
        content = digest(provenance, records, self.plan, *self.writer.unsettled())
        if content == self.before.get("content"):
            self.monitor.notice(f"{self.writer.path} is up to date.")
            return
        if old and old.adapter and (replaced := self.before["text_choice"]["tuning_key"]):
            self._keep(replaced, old.adapter)  # it took long, and may be wanted again
        provenance |= {"content": content, "m3hg": __version__}
        self.writer.finish(records, self.plan, provenance, self.adapter)

    @cached_property
    def utterances(self) -> list[Utterance]:
        return [u for conversation in self.conversations for u in conversation.utterances]

    @cached_property
    def languages(self) -> dict[str, list[str]]:
        """Each corpus's languages."""
        corpora = dict.fromkeys(c.corpus for c in self.conversations)
        return {
            name: sorted(by_language([c for c in self.conversations if c.corpus == name]))
            for name in corpora
        }

    @cached_property
    def defaults(self) -> dict[str, str]:
        spoken = {language for found in self.languages.values() for language in found}
        return default_encoders(set(self.languages), spoken)

    @cached_property
    def workers(self) -> Workers:
        from m3hg.utils.hardware import choose_devices

        devices = self.request.devices or choose_devices(self.request.gpus, self.monitor)
        return Workers(devices, self.request.scheduler, cpu_only=self.request.gpus == "cpu")

    def _modalities(self) -> list[str]:
        """Those asked for that the data allow, and any that the store already has."""
        request, held = self.request, set(self.before["encoders"])
        has_clips = any(utterance.clip for utterance in self.utterances)
        possible = {"t", *request.imports, *held, *("av" if has_clips else "")}
        asked = {*(request.modalities or MODALITIES), *request.imports}
        if lacking := [MODALITY_NAMES[m] for m in MODALITIES if m in asked - possible]:
            advice = "add --media DIR with the clips; text is not redone"
            if not asked & possible:
                raise M3hgError(f"No clips were found for {' and '.join(lacking)}: {advice}.")
            self.monitor.notice(f"No clips, so no {' or '.join(lacking)}. For that, {advice}.")
        return [m for m in MODALITIES if m in (asked & possible) | held]

    def _plan_media(self, modality: str) -> None:
        before = self.before["encoders"].get(modality)
        if file := self.request.imports.get(modality):
            self._import(modality, file)
            return
        name = self.request.encoders.get(modality)
        if name or not before:
            before = media_encoder(modality, name or self.defaults[modality], before, self.monitor)
        self.encoders[modality] = before
        self.plan[modality] = keys.media_entries(
            self.conversations, modality, self.encoders[modality], self.writer.old
        )

    def _import(self, modality: str, file: Path) -> None:
        if modality == "a" and prosody.is_published(file):
            source = prosody.SOURCE
            rows = prosody.published_rows(self.conversations, file, self.monitor)
        else:
            source = EncoderSource(Kind.IMPORTED, file.name)
            rows = import_features(file, self.request.import_ids, self.conversations)
        entries = [
            Entry(digest(problem, row is not None and content_hash(row.tobytes())), row, problem)
            for row, problem, _ in rows
        ]
        self.encoders[modality] = source.record()
        self.plan[modality] = [(entry.key, 1) for entry in entries]
        if new := [entry for entry in entries if not self.writer.has(modality, entry.key)]:
            self.writer.add({modality: new})

    def _plan_text(self) -> None:
        model = self._text_model()
        self.adapter, self.lineage = model.adapter, model.lineage
        registered = model.source.kind is Kind.REGISTERED
        self.encoders["t"] = model.source.record() | {
            "adapter": self.adapter and content_hash(self.adapter),
            "taps": 1 if registered else HIDDEN_LAYERS,  # the name that stores have for them
        }
        words = not registered and any(t.span for c in self.conversations for t in c.triplets)
        self.plan |= keys.text_entries(self.conversations, self.encoders["t"], words)

    def _text_model(self) -> TextModel:
        request, old = self.request, self.writer.old
        if old and request.modalities and "t" not in request.modalities:  # only media is added
            self.tuning_key = self.before["text_choice"]["tuning_key"]
            source = EncoderSource.of(self.before["encoders"]["t"])
            return TextModel(source, old.adapter, Lineage.from_record(self.before.get("lineage")))
        name = request.encoders.get("t") or self.defaults["t"]
        start = request.warm_start or TextModel(EncoderSource.find(name, self.monitor))
        if request.int8:
            start = replace(start, source=replace(start.source, options=INT8_OPTIONS))
        if not request.tuner or start.source.kind is Kind.REGISTERED:
            return start
        adapter = self._tuned(start, request.tuner)
        return TextModel(start.source, adapter, start.lineage | request.tuner.lineage)

    def _tuned(self, start: TextModel, tuner: Tuner) -> bytes | None:
        """The adapter that `tuner` makes of `start`, from an earlier run if possible."""
        key = digest(
            start.source.record(), start.adapter and content_hash(start.adapter), tuner.key
        )
        self.tuning_key = key
        if self.writer.old and self.before["text_choice"].get("tuning_key") == key:
            return self.writer.old.adapter
        if not self._tuned_file(key).exists():
            checkpoint = self.writer.work / f"checkpoint-{key}.safetensors"
            self._keep(key, tuner(start, self.workers.devices[0], checkpoint))
            release_gpu_memory()
        return self._tuned_file(key).read_bytes()

    def _tuned_file(self, key: str | None) -> Path:
        return self.writer.work / f"adapter-{key}.safetensors"

    def _keep(self, key: str, adapter: bytes) -> None:
        with replacing(self._tuned_file(key)) as scratch:
            scratch.write_bytes(adapter)

    def _encode(self) -> None:
        text = [column for column in ("t", WORDS) if column in self.plan]
        if missing := self._missing(text):
            sizes = [conversation.characters for conversation in self.conversations]
            groups = by_length(missing, sizes.__getitem__, self.workers.task_size(SHARD_CHARACTERS))
            self._run("Text", text, groups, self.conversations, sizes.__getitem__)
        lacking = {m: set(self._missing([m])) for m in "av" if m in self.plan}
        both = lacking.get("a", set()) & lacking.get("v", set())  # decoded together
        for columns, rows in [("av", both), *((m, rows - both) for m, rows in lacking.items())]:
            if rows:
                task = " and ".join(MODALITY_NAMES[m] for m in columns).capitalize()
                chunks = in_chunks(sorted(rows), SHARD_CLIPS)
                self._run(task, columns, chunks, self.utterances, lambda _: 1)

    def _missing(self, columns: Sequence[str]) -> list[int]:
        """The entries that some of `columns` lack, one for each key."""
        first: dict[str, int] = {}
        for column in columns:
            for index, (key, _) in enumerate(self.plan[column]):
                if not self.writer.has(column, key):
                    first.setdefault(key, index)
        return sorted(first.values())

    def _run(
        self,
        task: str,
        columns: Sequence[str],
        groups: Sequence[Sequence[int]],
        items: Sequence[Any],
        cost: Callable[[int], int],
    ) -> None:
        from m3hg.extract.encoders import Shard, encode_shard, release_encoders

        workers = self.workers
        sources = {m: EncoderSource.of(self.encoders[m]) for m in columns if m != WORDS}
        for source in sources.values():
            if source.kind is not Kind.REGISTERED:
                source.folder(self.monitor)  # download once, not in each worker
        decoders = None if workers.scheduler else max(1, cpu_count() // len(workers.devices))
        adapter = self.adapter if "t" in columns else None
        shards = (
            Shard(
                {column: [self.plan[column][i][0] for i in group] for column in columns},
                [items[i] for i in group],
                sources,
                adapter,
                decoders,
                sum(map(cost, group)),
            )
            for group in groups
        )
        done, total = 0, sum(cost(index) for group in groups for index in group)
        self.monitor.progress(task, done, total)
        try:
            for shard, result in workers.run(encode_shard, shards):
                self.writer.add(
                    {
                        name: [Entry(k, *rows) for k, rows in zip(ids, result[name], strict=True)]
                        for name, ids in shard.keys.items()
                    }
                )
                done += shard.cost
                self.monitor.progress(task, done, total)
        finally:
            release_encoders()
