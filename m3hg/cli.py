"""The `m3hg` command: arguments and printing only. Heavy libraries load inside commands."""

import errno
import json
import sys
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from typer import Argument, Option

import m3hg
from m3hg.annotate.commands import app as annotate
from m3hg.baselines.ecsp.config import EcspConfig
from m3hg.conversation import MODALITY_NAMES
from m3hg.datasets.selection import only_split, read_split
from m3hg.errors import M3hgError
from m3hg.extract.sources import BERT, SQUAD_READER
from m3hg.inference.folder import ModelFolder
from m3hg.training.recipe import load_tuning
from m3hg.utils.outputs import Output
from m3hg.utils.terminal import (
    Columns,
    Gpu,
    Gpus,
    Media,
    Offset,
    Terminal,
    parse_columns,
    say,
    stopping_at_ctrl_c,
)

app = typer.Typer(
    help=m3hg.__doc__,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(annotate, name="annotate")

Features = Annotated[Path, Option(help="A store that `extract` wrote.")]
RunFolder = Annotated[Path | None, Option(help="The model's folder. Default: a new one in runs/.")]
Model = Annotated[
    str | None, Option(metavar="NAME|DIR", help="en, en-fast, zh, a folder, or OWNER/NAME.")
]
Config = Annotated[str | None, Option(metavar="FILE", help="A TOML file of settings, or `paper`.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Threshold = Annotated[float | None, Option(min=0.001, max=1, help="Higher: fewer, surer triplets.")]
Split = Annotated[str | None, Option(help="Only this split, such as test.")]
ScoreTest = Annotated[bool, Option("--test/--no-test", help="Score the test split too.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace --out, whatever it holds.")]
Speakers = Annotated[
    int | None, Option(min=1, help="How many people speak in the recording. Default: an estimate.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Encoder = Annotated[str | None, Option(metavar="NAME|DIR", rich_help_panel="Encoders")]
Imported = Annotated[Path | None, Option(metavar="FILE", rich_help_panel="Precomputed features")]


@app.callback(invoke_without_command=True)
def options(
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        print(m3hg.__version__)
        raise typer.Exit


@app.command()
def extract(
    dataset: Annotated[
        list[str], Option(help="A path, or a name such as ecf or mecad. Repeatable.")
    ],
    data: Annotated[
        list[Path] | None, Option(help="A named corpus's folder, else it downloads.")
    ] = None,
    media: Annotated[list[Path] | None, Option(help="A folder of clips or recordings.")] = None,
    out: Annotated[Path | None, Option(help="Default: store/<dataset>.h5.")] = None,
    modalities: Annotated[str, Option(metavar="t,a,v", help="Default: all that there are.")] = "",
    gpu: Gpus = None,
    frozen: Annotated[bool, Option("--frozen", help="Do not tune the text encoder.")] = False,
    tuning: Annotated[Path | None, Option(help="A TOML file of settings for tuning.")] = None,
    epochs: Annotated[int | None, Option(min=1, help="Of tuning. Default: 3.")] = None,
    seed: Annotated[int | None, Option(min=0, max=2**32 - 1, help="Of tuning.")] = None,
    teacher: Annotated[Path | None, Option(help="Distil the tuned encoder of this store.")] = None,
    int8: Annotated[
        bool, Option("--int8", help="Tune and encode in 8 bits where a CPU gains.")
    ] = False,
    restyle: Annotated[
        str | None, Option(metavar="STYLE", help="Also store valid and test in a style, as bare.")
    ] = None,
    spans: Annotated[Path | None, Option(help="Add cause spans from this SemEval file.")] = None,
    columns: Columns = None,
    offset: Offset = 0.0,
    scheduler: Scheduler = None,
    text_encoder: Encoder = None,
    audio_encoder: Encoder = None,
    video_encoder: Encoder = None,
    audio_features: Imported = None,
    video_features: Imported = None,
    feature_ids: Imported = None,
    overwrite: Overwrite = False,
) -> None:
    """Run the encoders once and cache their features in a store."""
    with Terminal() as terminal:
        store = m3hg.extract_features(
            dataset,
            out,
            data=data or (),
            media=media or (),
            columns=parse_columns(columns),
            offset=offset,
            spans=spans,
            modalities=modalities,
            frozen=frozen,
            tuning=replace(load_tuning(tuning), **_given(epochs=epochs, seed=seed)),
            teacher=teacher,
            restyle=restyle,
            int8=int8,
            overwrite=overwrite,
            text_encoder=text_encoder,
            audio_encoder=audio_encoder,
            video_encoder=video_encoder,
            audio_features=audio_features,
            video_features=video_features,
            feature_ids=feature_ids,
            gpus=gpu,
            scheduler=scheduler,
            monitor=terminal,
        )
    facts = m3hg.describe(store)
    counts = ", ".join(f"{MODALITY_NAMES[m]} {n:,}" for m, n in facts["modalities"].items())
    size = f"{facts['conversations']:,} conversations, {facts['utterances']:,} utterances"
    print(f"{store}: {size} ({counts})")


@app.command()
def fit(
    features: Features,
    out: RunFolder = None,
    seed: int | None = None,
    modalities: Annotated[
        str | None, Option(metavar="t,a", help="Default: all in the store.")
    ] = None,
    k: Annotated[int | None, Option(help="Same-speaker turns in a turn's local context.")] = None,
    network: Annotated[
        str | None, Option(help="m3hg, mlp, rankcp, ecpe2d, two-step or a registered one.")
    ] = None,
    config: Config = None,
    gpu: Gpu = None,
    test: ScoreTest = True,
    overwrite: Overwrite = False,
) -> None:
    """Train M³HG on a store."""
    settings = _given(seed=seed, modalities=modalities, k=k, network=network)
    with Terminal() as terminal:
        run = m3hg.fit(
            features,
            out,
            config=config,
            gpu=gpu,
            score_test=test,
            overwrite=overwrite,
            monitor=terminal,
            **settings,
        )
    _show_run(run)


@app.command()
def predict(
    path: Annotated[Path, Argument(help="A transcript, a recording, or a folder of them.")],
    model: Model = None,
    format: Annotated[
        str | None, Option(help="table, json, csv, causes, xlsx, html, semeval1 or semeval2.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="Write here, resumably. Its ending is the default format.")
    ] = None,
    overwrite: Overwrite = False,
    threshold: Threshold = None,
    split: Split = None,
    media: Media = None,
    columns: Columns = None,
    offset: Offset = 0.0,
    speakers: Speakers = None,
    include_media: Annotated[bool, Option(help="Put each turn's sound or video in a page.")] = True,
    themes: Annotated[bool, Option(help="Open a page of many conversations with themes.")] = True,
    gpu: Gpus = None,
    scheduler: Scheduler = None,
) -> None:
    """Say who feels what, which turn caused it, and which words."""
    from m3hg.report.formats import choose_format

    format = choose_format(format, out)
    if out:
        Output(out, [path], overwrite=True).check()  # all that is known before a transcription
    with Terminal() as terminal:
        terminal.bars.disable = not out and sys.stdout.isatty()  # they would run into the results
        pipeline = m3hg.Pipeline(model, gpu=gpu, scheduler=scheduler, monitor=terminal)
        conversations = pipeline.read(
            path, media=media, columns=parse_columns(columns), offset=offset, speakers=speakers
        )
        pipeline.write(
            only_split(conversations, split, path),
            out or sys.stdout.buffer,
            format,
            threshold=threshold,
            overwrite=overwrite,
            include_media=include_media,
            themes=themes,
        )
    if out:
        say(f"Wrote {out}.")


@app.command()
def themes(
    result: Annotated[Path, Argument(help="The JSON that `predict` wrote.")],
    emotion: Annotated[str | None, Option(help="Only the causes of this emotion.")] = None,
    speaker: Annotated[str | None, Option(help="Only what this speaker feels.")] = None,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Count by one of the input's columns.")
    ] = None,
    as_json: AsJson = False,
    out: Annotated[Path | None, Option(help="Write a .html, .csv, .json or .txt file.")] = None,
    overwrite: Overwrite = False,
    gpu: Gpu = None,
) -> None:
    """Group the causes in a result by meaning, with counts and quotes."""
    from m3hg.report.formats import THEME_FORMATS, choose_format, render_themes
    from m3hg.report.records import read_results
    from m3hg.report.themes import find_column, themes_view

    format = choose_format("json" if as_json else None, out, THEME_FORMATS)
    conversations = read_results(result)
    by = by and find_column(conversations, by)
    if output := out and Output(out, [result], overwrite):
        output.check()
    with Terminal() as terminal:
        found = m3hg.find_themes(
            conversations, emotion=emotion, speaker=speaker, gpu=gpu, monitor=terminal
        )
    if not found:
        say("There are no themes: none of these turns has a likely emotion with a stated reason.")
    if output:
        output.write(render_themes(found, conversations, format, by))
        say(f"Wrote {out}.")
    elif as_json:
        sys.stdout.buffer.write(render_themes(found, conversations, format, by).encode())
    else:
        Console().print(themes_view(found, by))


@app.command()
def transcribe(
    recording: Annotated[Path, Argument(help="An audio or video file.")],
    speakers: Speakers = None,
    out: Annotated[Path | None, Option(help="Default: beside the recording.")] = None,
    language: Annotated[
        str | None, Option(metavar="CODE", help="Such as en or zh. Default: detected.")
    ] = None,
    overwrite: Overwrite = False,
    gpu: Gpu = None,
) -> None:
    """Write who said what, and when, as a CSV that you can correct."""
    with Terminal() as terminal:
        m3hg.transcribe(
            recording,
            out,
            speakers=speakers,
            language=language,
            overwrite=overwrite,
            gpu=gpu,
            monitor=terminal,
        )


@app.command()
def evaluate(
    gold: Annotated[str | None, Option(metavar="FILE", help="Labelled conversations.")] = None,
    pred: Annotated[
        list[Path] | None, Option(help="Predictions. Repeat it, or name a folder, for a table.")
    ] = None,
    model: Model = None,
    features: Annotated[Path | None, Option(help="A store, to score --model on.")] = None,
    split: Annotated[
        str | None, Option(help="Default: a store's test, else its valid; all of --gold.")
    ] = None,
    against: Annotated[
        str | None, Option(help="Compare with these predictions, or this model.")
    ] = None,
    threshold: Threshold = None,
    gpu: Gpu = None,
    as_json: AsJson = False,
    out: Annotated[Path | None, Option(help="Write the table as .md or .tex.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Score predictions or a model, compare two, or tabulate any number."""
    from m3hg import api, metrics, report

    given: list[Any] = [*(pred or []), *filter(None, [model])]
    if not given or bool(gold) == bool(features):
        raise M3hgError("Give --gold FILE or --features STORE, and --pred FILE or --model DIR.")
    systems = metrics.prediction_files([*filter(None, [against]), *given])
    runs: list[Any] = [run for own in systems.values() for run in own]
    as_table = out or len(given) > 1 or Path(given[0]) not in runs  # a folder of files
    runs = runs if as_table else [*given, *filter(None, [against])]
    output = out and report.table_output(out, [*runs, gold or str(features)], overwrite)
    with Terminal() as terminal:
        truth, answers = api.answers_to_score(runs, gold, features, split, threshold, gpu, terminal)
    if as_table:
        each = iter(answers)
        grouped = {name: [next(each) for _ in own] for name, own in systems.items()}
        comparison = metrics.compare_systems(truth, grouped, against and next(iter(systems)))
        if output:
            output.write(report.systems_table(comparison).text(output.path))
        _show(comparison, report.systems_view, as_json)
    elif against:
        _show(m3hg.compare(truth, answers[0], answers[1]), report.comparison_view, as_json)
    else:
        _show(m3hg.evaluate(truth, answers[0]), report.scores_view, as_json)


@app.command()
def info(
    path: Annotated[str, Argument(help="A store, a model, a corpus's name or any input.")],
    data: Annotated[Path | None, Option(help="A named corpus's folder.")] = None,
    media: Media = None,
    columns: Columns = None,
    offset: Offset = 0.0,
    as_json: AsJson = False,
) -> None:
    """Describe a store, a model or a corpus."""
    from m3hg.report import facts_view

    with Terminal() as terminal:
        names = parse_columns(columns)
        facts = m3hg.describe(
            path, data=data, media=media, columns=names, offset=offset, monitor=terminal
        )
    _show(facts, facts_view, as_json)


@app.command()
def sweep(
    features: Features,
    study: Annotated[str, Option(help="ablation, baselines, modalities, k, or a TOML grid.")],
    seeds: Annotated[int, Option(min=1, help="Runs of each variant.")] = 3,
    out: Annotated[Path | None, Option(help="Default: sweeps/<store>-<study>.")] = None,
    config: Config = None,
    gpu: Gpus = None,
    scheduler: Scheduler = None,
    test: Annotated[bool, Option(help="Score the test split too. A grid never does.")] = True,
    overwrite: Overwrite = False,
) -> None:
    """Fit many variants on one store, and tabulate and plot them."""
    from m3hg import api
    from m3hg.report import study_table

    with Terminal() as terminal:
        done = m3hg.sweep(
            features,
            study,
            out,
            seeds=seeds,
            config=config,
            gpus=gpu,
            scheduler=scheduler,
            score_test=test,
            overwrite=overwrite,
            monitor=terminal,
        )
    Console().print(study_table(done))
    say(f"Wrote tables, plots and predictions to {out or api.sweep_folder(features, study)}.")


@app.command()
def ecsp(
    features: Features,
    out: RunFolder = None,
    context: Annotated[bool, Option(help="Show the emotion classifier earlier turns.")] = True,
    classifier: Annotated[str, Option(help="A Hugging Face encoder.")] = BERT,
    reader: Annotated[
        str, Option(help="A Hugging Face question-answering encoder.")
    ] = SQUAD_READER,
    negatives: Annotated[
        float | None, Option(min=0, help="For each positive. Default: all.")
    ] = None,
    context_tokens: Annotated[
        int, Option(min=16, help="Of the classifier's input.")
    ] = EcspConfig.context_tokens,
    tuned_share: Annotated[
        float, Option(min=0, max=1, help="Of the layers.")
    ] = EcspConfig.tuned_share,
    epochs: Annotated[int, Option(min=1)] = EcspConfig.epochs,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = EcspConfig.seed,
    gpu: Gpu = None,
    test: ScoreTest = True,
    overwrite: Overwrite = False,
) -> None:
    """Train the ECSP baseline for cause spans."""
    from m3hg import api

    config = EcspConfig(context, context_tokens, negatives, epochs, tuned_share, seed=seed)
    with Terminal() as terminal:
        run = api.ecsp(
            features,
            out,
            config=config,
            classifier=classifier,
            reader=reader,
            gpu=gpu,
            score_test=test,
            overwrite=overwrite,
            monitor=terminal,
        )
    _show_run(run)


@app.command()
def llm(
    path: Annotated[str, Argument(help="The conversations. Their text is sent to the endpoint.")],
    endpoint: Annotated[str, Option(metavar="URL", help="An OpenAI-compatible API.")],
    model: Annotated[str, Option(help="The endpoint's name for the model.")],
    examples: Annotated[str, Option(metavar="PATH", help="Labelled conversations for the prompt.")],
    out: Annotated[Path, Option(help="The predictions, for `evaluate`.")],
    split: Split = None,
    shots: Annotated[int, Option(min=0)] = 5,
    workers: Annotated[int, Option(min=1, help="Requests at once.")] = 4,
    requests_per_minute: Annotated[float | None, Option(min=0.01)] = None,
    temperature: Annotated[float | None, Option(min=0, help="Default: the endpoint's own.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Run the paper's few-shot LLM baseline."""
    from m3hg import llm

    with Terminal() as terminal:
        shown = read_split(examples, None, terminal)
        result = llm.predict(
            read_split(path, split, terminal),
            [c for c in shown if c.split == "train"] or shown,
            out,
            endpoint=endpoint,
            model=model,
            shots=shots,
            workers=workers,
            requests_per_minute=requests_per_minute,
            temperature=temperature,
            overwrite=overwrite,
            monitor=terminal,
        )
    print(f"{out}: {len(result.conversations):,} conversations")


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _show(facts: dict[str, Any], view: Any, as_json: bool) -> None:
    if as_json:
        print(json.dumps(facts, indent=2))
    else:
        Console().print(view(facts))


def _show_run(run: Path) -> None:
    from m3hg.report.terminal import number_table
    from m3hg.training.card import headline_table

    facts = ModelFolder(run)
    (headers, *rows), notes = headline_table(facts.scores)
    narrow = [textwrap.fill(header, 8, break_long_words=False) for header in headers]
    Console().print(number_table(narrow, rows))
    for note in [*notes, *facts.config.caveats]:
        say(note)
    print(f"Saved {run}")


def main() -> None:
    """Run the command, turning anything that the user can put right into one message."""
    try:
        with stopping_at_ctrl_c():
            app()
    except M3hgError as error:
        say(str(error), "red")
        sys.exit(1)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "Make room and run this again" if full else "Check the path and its permissions"
        say(f"{error.filename or 'A file'}: {error.strerror or error}. {remedy}.", "red")
        sys.exit(1)
