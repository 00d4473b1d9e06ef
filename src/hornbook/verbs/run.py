"""A trained model, and the verbs that use one: load, evaluate, predict, generate and export."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from hornbook import catalogue
from hornbook.data.hub import format_of, is_from_timm
from hornbook.data.hub_cache import locate
from hornbook.data.named.store import credits_for, fetched
from hornbook.data.video import is_video
from hornbook.engine.folder import Record, RunFolder
from hornbook.engine.learner import Metrics
from hornbook.engine.progress import Display
from hornbook.engine.threads import sharing
from hornbook.errors import HornbookError, unknown
from hornbook.files import StrPath, reading_saved
from hornbook.i18n import tr
from hornbook.settings import canonical
from hornbook.shell import quoted
from hornbook.tasks.common.outputs import Predictions, Request
from hornbook.tasks.common.task import Annotates, AnyTask, Generates, OpensPublished, Predicts, Quantises, TakesDetector
from hornbook.verbs.choosing import Choice, choose_recipe
from hornbook.verbs.destinations import output_file
from hornbook.verbs.rereading import reread
from hornbook.verbs.sources import places
from hornbook.verbs.unknown_words import unknown_words_warning


class Run:
    """A trained model. `train`, `resume` and `load` return one.

    Args:
        path: The run folder.
        record: What its run.json says.
        task: The model, with its reader and its encoder.
        choice: The model's entry and recipe in the catalogue.
        parts: The training set and the validation set, while they are still in memory.
    """

    def __init__(
        self, path: Path, record: Record, task: AnyTask, choice: Choice, parts: tuple[Any, Any] | None = None
    ) -> None:
        self.path = path
        self.record = record
        self.task = task
        self.choice = choice
        self.parts = parts
        self.source: StrPath = path
        """What the user called it: a path, or a hub id."""

    @property
    def model(self) -> Any:
        """The model itself: a plain `torch.nn.Module`, where it is a network."""
        return self.task.model

    @property
    def metrics(self) -> Metrics:
        """The metrics on the validation set."""
        return self.record.metrics

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting's value, whether the user gave it or the recipe chose it."""
        return self.task.settings.to_dict()

    @property
    def report(self) -> Path:
        """The path of report.html."""
        return RunFolder(self.path).report

    @property
    def disclosure(self) -> str:
        """What the saved model gives away of its training data, if anything."""
        disclosure = self.choice.recipe.disclosure or self.task.disclosure
        return disclosure and tr(disclosure)

    @sharing()
    def evaluate(self, data: object = None, *, encoding: str | None = None, quiet: bool = False) -> Metrics:
        """Score the model on labelled data.

        Args:
            data: A file, a folder, a name from `hornbook.datasets()` or data in memory. All of it is scored.
                By default, the run's validation set.
            encoding: The encoding of text files. By default it is detected.
            quiet: Whether to print nothing. Otherwise a warning says if the run was trained on any of the data.

        Returns:
            The metrics, by name.
        """
        read = self.read(data, encoding)
        metrics = self.task.evaluate(read)
        if not quiet:
            for caveat in self.caveats(data, read):
                Display().say(caveat)
        return metrics

    def caveats(self, source: object, read: Any) -> list[str]:
        """What must be said of a score on the data that was `read` from `source`."""
        if source is None or not self.record.data:
            return []
        if read.fingerprint == self.record.data["fingerprint"]:
            return [tr("This is the data that the run was trained on, so these scores flatter it.")]
        try:
            train, _ = self.parts or reread(self.record, self.path, self.task)
        except HornbookError:  # the training data is no longer at hand
            return []
        overlap = self.task.reader.splitter.overlap(train, read)
        return (
            [tr("This run was trained on {amount}, so these scores flatter it.", amount=overlap.amount)]
            if overlap
            else []
        )

    def with_detector(self, detector: "Run | StrPath | None") -> "Run":
        """Have a top-down model take its boxes from a detector's run, in `evaluate` and `predict`."""
        if detector is None:
            return self
        if not isinstance(self.task, TakesDetector):
            raise HornbookError(tr("{model} takes no --detector.", model=self.record.model))
        self.task.use_detector(load(detector, device=self.task.setup.device).task)
        return self

    def read(self, data: object = None, encoding: str | None = None) -> Any:
        """Data as the task reads it, with its `notes`. By default, the validation set."""
        if data is not None:
            read = self.task.reader.read(fetched(data), encoding)
            for credit in credits_for(data):
                read.notes.say(credit)
            return read
        _, val = self.parts or reread(self.record, self.path, self.task)
        return val

    def predict(self, inputs: Any, *, out: StrPath | None = None, encoding: str | None = None) -> Any:
        """Apply the model to new inputs.

        Args:
            inputs: A file, a folder, a text, data in memory, or a list of those.
            out: Where to save the predictions as well: a .csv or .json file, or a folder for pictures.
                An .mp4 file gets a video with the predictions drawn on it.
            encoding: The encoding of text files. By default it is detected.

        Returns:
            The prediction for one input. For a list, a table, a file of rows, a folder or a video, a list of them.
        """
        several = isinstance(inputs, list | tuple | Iterator)
        predictions = self.predictions(list(inputs) if several else [inputs], out=out, encoding=encoding)
        values = predictions.columns["prediction"]
        return values[0] if predictions.one_each and not several else values

    @sharing()
    def predictions(self, inputs: list[Any], *, out: StrPath | None = None, encoding: str | None = None) -> Predictions:
        """Like `predict`, but the result has every column, such as the probabilities of the classes."""
        if not isinstance(self.task, Predicts):
            raise HornbookError(
                tr("This {model} run does not predict. Use: hornbook generate RUN", model=self.record.model)
            )
        target = self.output(out, *inputs)
        if any(map(is_video, inputs)) and isinstance(self.task, Annotates):
            from hornbook.verbs.predict_video import predict_videos

            return predict_videos(inputs, partial(self.task.predict, encoding=encoding), self.task, target)
        predictions = self.task.predict(inputs, encoding)
        if not any(isinstance(item, Path) and item.is_dir() for item in inputs):  # or the column names files
            self._warn_of_unknown_words(predictions.columns.get("input", []))
        if target:  # a table may have named further files
            predictions.save(output_file(target, predictions.columns.get("input", [])))
        return predictions

    @sharing()
    def generate(
        self,
        prompt: str | None = None,
        *,
        label: str | None = None,
        n: int | None = None,
        temperature: float | None = None,
        top_k: int | None = None,
        top_p: float | None = None,
        seed: int | None = None,
        out: StrPath | None = None,
        on_text: Callable[[str], object] | None = None,
    ) -> Any:
        """Sample a new text or new pictures from the model.

        Args:
            prompt: The text to continue, or the sentence to draw.
            label: The class to draw, for a model that has classes.
            n: The number of tokens or pictures.
            temperature: 0 is greedy decoding, and higher values are more random. By default 0.8.
            top_k: Sample only from the k likeliest tokens.
            top_p: Nucleus sampling: sample only from the likeliest tokens that together have this probability.
            seed: It gives the same result each time.
            out: Where to write the result.
            on_text: It is called with each piece of a text as soon as that is written.

        Returns:
            The text, or the paths of the files that were written.
        """
        if not isinstance(self.task, Generates):
            raise HornbookError(
                tr("This {model} run does not generate. Use: hornbook predict RUN INPUT", model=self.record.model)
            )
        if prompt:
            self._warn_of_unknown_words([prompt])
        return self.task.generate(Request(prompt, label, n, temperature, top_k, top_p, seed, self.output(out), on_text))

    def _warn_of_unknown_words(self, texts: list[Any]) -> None:
        if warning := unknown_words_warning(self.record, self.task, texts):
            Display().say(warning)

    def adjust(self, **settings: object) -> "Run":
        """Change settings that need no new training, such as a detector's confidence. The folder stays as it is."""
        adjustable = [name for name, setting in self.task.settings.declared().items() if setting.adjustable]
        for name in settings:
            if canonical(name) not in adjustable:
                raise unknown(tr("setting to change after training:"), name, adjustable)
        for name, value in self.task.settings.parse(settings).items():
            setattr(self.task.settings, name, value)
        return self

    def export(self, format: str, out: StrPath) -> Path:
        """Save the model at `out` in the `format` of another tool, and give the path."""
        exporters = self.task.exporters()
        if format not in exporters:
            raise unknown(tr("format for {model}:", model=self.record.model), format, exporters)
        target = self.output(out)
        assert target is not None
        exporters[format](target)
        return target

    def output(self, out: StrPath | None, *inputs: object) -> Path | None:
        """A path to write to, which is none of the inputs, the training data, or the files of a run."""
        if out is None:
            return None
        protected = [*inputs, *places(self.record, self.path, "train"), *places(self.record, self.path, "val")]
        if not RunFolder(self.path).exists:  # the model was saved by another tool
            protected.append(self.path)
        return output_file(out, protected)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r}, model={self.record.model!r}, metrics={self.metrics})"

    def _repr_html_(self) -> str | None:
        from hornbook.report.page import framed

        return framed(self.report)


def load(run: Run | StrPath, *, model: object = None, device: str | None = None, precision: str | None = None) -> Run:
    """Open a run folder, a hub id, or a model saved by another tool. No code is run, and nothing is unpickled.

    Args:
        run: A path or a hub id. A `Run` is returned as it is.
        model: Your own module or class, if the run was trained with one. A run folder holds no code.
        device: "cpu", "cuda", "cuda:N" or "mps". By default, the fastest.
        precision: "fp32" or "bf16". With "int8", a GPT generates with 8-bit weights, on the CPU.

    Returns:
        The run, ready to evaluate, predict or generate.
    """
    if isinstance(run, Run):
        return run
    if precision == "int8":
        return _in_int8(run, model, device)
    path = locate(run if isinstance(run, str) else Path(run), partial(_open_published, device="cpu"))
    folder = RunFolder(path)
    if not folder.exists:
        loaded = _open_published(path, device=device, precision=precision)
    elif not folder.has_weights:
        raise HornbookError(
            tr("{path} stopped before its first step. Go on with: hornbook resume {path}", path=quoted(path))
        )
    else:
        loaded = reopen(folder, model, device=device, precision=precision)
        loaded.task.load_weights(folder.read_weights())
    loaded.source = run
    return loaded


def _in_int8(run: StrPath, model: object, device: str | None) -> Run:
    if device not in (None, "auto", "cpu"):
        raise HornbookError(tr("The precision int8 is for the CPU: leave out --device."))
    loaded = load(run, model=model, device="cpu")
    if not isinstance(loaded.task, Quantises) or model is not None:
        raise HornbookError(tr("The precision int8 is only for generating text with Hornbook's own gpt."))
    loaded.task.use_int8()
    return loaded


def reopen(folder: RunFolder, own: object, **options: Any) -> Run:
    """A saved run, with its model built but not yet given weights."""
    record = folder.read_record()
    if record.own_model and own is None:
        raise HornbookError(
            tr(
                "{path} holds no code, and is of your own module. In Python, pass model={own_model}.",
                path=folder.path,
                own_model=record.own_model,
            )
        )
    options["precision"] = options.get("precision") or ("fp32" if record.float32 else None)
    entry = catalogue.find(record.model)
    choice = Choice(entry, choose_recipe(entry, record.task, given=record.settings), own)
    task = choice.task(record.settings, schema=record.schema, seed=record.seed, **options)
    with reading_saved(folder.path / "run.json") if own is None else nullcontext():
        task.encoder.restore(folder.path)
        task.build()
    return Run(folder.path, record, task, choice)


def _open_published(path: Path, **options: Any) -> Run:
    kind = format_of(path)
    choices = [Choice(entry, recipe) for entry in catalogue.entries() for recipe in entry.recipes]
    if is_from_timm(path) and not any(kind in choice.recipe.formats for choice in choices):
        kind = "timm"
    for choice in choices:
        if kind in choice.recipe.formats:
            task = choice.task({}, **options)
            assert isinstance(task, OpensPublished)
            task.settings.fill_defaults()
            task.open_published(path)
            record = Record(choice.entry.name, choice.listed.task, task.settings.to_dict(), task.schema)
            record.status = "finished"
            return Run(path, record, task, choice)
    known = ", ".join(sorted({kind for choice in choices for kind in choice.recipe.formats}))
    raise HornbookError(
        tr(
            "{path} is not a run folder, nor a kind of model that Hornbook opens ({known}). It is of the kind {kind}.",
            path=path,
            known=known,
            kind=repr(kind[:60]),
        )
    )


def evaluate(run: Run | StrPath, data: object = None, **options: Any) -> Metrics:
    """Load a run and score it. See `Run.evaluate`.

    Args:
        run: A run, its folder or a hub id.
        data: Labelled data. By default, the run's validation set.
        **options: Those of `Run.evaluate`.
    """
    return load(run).evaluate(data, **options)


def predict(run: Run | StrPath, inputs: Any, **options: Any) -> Any:
    """Load a run and apply it to new inputs. See `Run.predict`.

    Args:
        run: A run, its folder or a hub id.
        inputs: A file, a folder, a text, data in memory, or a list of those.
        **options: Those of `Run.predict`.
    """
    return load(run).predict(inputs, **options)


def generate(run: Run | StrPath, prompt: str | None = None, **options: Any) -> Any:
    """Load a run and sample a text or pictures from it. See `Run.generate`.

    Args:
        run: A run, its folder or a hub id.
        prompt: The text to continue, or the sentence to draw.
        **options: Those of `Run.generate`.
    """
    return load(run).generate(prompt, **options)


def export(run: Run | StrPath, format: str, out: StrPath) -> Path:
    """Load a run and save its model in the format of another tool.

    Args:
        run: A run, its folder or a hub id.
        format: "onnx" for most predictors, "arpa" for ngram, "word2vec", or "hf" for gpt and bert.
        out: The file or folder to write.
    """
    return load(run).export(format, out)
