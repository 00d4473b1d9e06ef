"""The main races, on the machine as it is and in two worse states. Usage: python benchmarks/speed.py [STATE...]

A network gets a short --time, which grows until the median of three seeds reaches the peer's score. The first ratio is
to the peer at its usual settings, and the second to the faster of that and the peer with its own switches on. Without
bf16, both sides are held to AVX2. Only Hornbook gets the busy core. HORNBOOK_BENCHMARK_MODELS names the races to run.
"""

import os
import sys
from contextlib import nullcontext
from statistics import median
from unittest import mock

import detection
import estimators
import images
import language
import pretrained
import segmentation
import vectors
from race import busy_core, hornbook, main, peer

from hornbook.engine.learner import is_better

GROWTH = 1.25


def _older():
    return mock.patch.dict(os.environ, ONEDNN_MAX_CPU_ISA="AVX2", ATEN_CPU_CAPABILITY="avx2")


def _row(metric, theirs, ours, tuned_seconds=None):
    """`theirs` and `ours` are each a score and its seconds."""
    return {
        "score": metric,
        "peer": theirs[0],
        "peer s": theirs[1],
        "tuned peer s": tuned_seconds or "",
        "ours": ours[0],
        "our s": ours[1],
        "ratio": theirs[1] / ours[1],
        "ratio, tuned": min(theirs[1], tuned_seconds) / ours[1] if tuned_seconds else "",
    }


def _peer(state, *arguments):
    with _older() if state is _older else nullcontext():
        return peer(*arguments)


def _shortest(state, metric, theirs, share, trial):
    """The median score and seconds of `trial(*options)`, at the first limit from this `share` of the peer's time up."""
    target, most = theirs
    limit = share * most
    while True:
        results = []
        misses = 0
        while len(results) < 3 and misses < 2:
            with state():
                results.append(trial("--time", f"{limit:.1f}", "--seed", len(results)))
            misses += is_better(metric, target, results[-1][0])
        print(f"--time {limit:.1f}: {results}", file=sys.stderr)
        if misses < 2 or limit > most:
            return tuple(map(median, zip(*results, strict=True)))
        limit *= GROWTH


def _race(state, metric, command, share, trial):
    usual = _peer(state, *command)
    theirs = usual.output[metric], usual.seconds
    ours = _shortest(state, metric, theirs, share, trial)
    return _row(metric, theirs, ours, _peer(state, *command, "tuned").seconds)


def _training(metric, *arguments):
    def trial(*options):
        result = images.train(*arguments, *options)
        assert result.output.get("scored", 1) == 1, "only a sample of the validation set was scored"
        return result.output["metrics"][metric], result.seconds

    return trial


def _gpt(state):
    path = language.TEXT / "shakespeare" / "input.txt"
    return _race(state, "loss", ("hf_gpt.py", path), 1 / 15, _training("loss", "gpt", path, "--tokens", "char"))


def _lstm(state):
    text, val, _ = language.PTB
    trial = _training("perplexity", "lstm", text, "--val", val, *language.ALL_OF_VAL, "--tokens", "word")
    return _race(state, "perplexity", ("torch_lstm.py", text, val), 1 / 20, trial)


def _resnet(state):
    trial = _training("accuracy", "resnet", images.FLOWERS, "--weights", images.RESNET_18)
    return _race(state, "accuracy", ("timm_resnet.py", "train", images.FLOWERS), 1 / 8, trial)


def _pspnet(state):
    def trial(*options):
        trained, scored = segmentation.tested("pspnet", "--weights", images.RESNET_18, *options)
        return scored.output["metrics"]["miou"], trained.seconds + scored.seconds

    return _race(state, "miou", ("smp_pspnet.py", segmentation.CAMVID), 1 / 14, trial)


def _yolov2(state):
    def trial(*options):
        row = detection.on_bccd("yolov2", *options, "--set", "image_size=320")
        return row["test map50"], row["s"]

    trained, scored = (_peer(state, "yolo11n.py", job, detection.BCCD, detection.PEER) for job in ("train", "score"))
    theirs = scored.output["map50"], trained.seconds
    return _row("map50", theirs, _shortest(state, "map50", theirs, 1 / 40, trial))


def _gpt2(state):
    usual, tuned = (_peer(state, "hf_generate.py", pretrained.PROMPT, kind).output for kind in ("float32", "bf16"))
    with state():
        ours = hornbook(
            "generate", pretrained.GPT2, "--prompt", pretrained.PROMPT, "--temperature", 0, "-n", 128
        ).output
    seconds = [128 / output["tokens_per_second"] for output in (usual, ours, tuned)]
    return _row("same text", (1.0, seconds[0]), (float(ours["text"] == usual["text"]), seconds[1]), seconds[2])


def _ngram(state):
    row = language.versus_kenlm("", *language.gcide(), state)
    return _row("perplexity", (row["peer perplexity"], row["peer build s"]), (row["ours"], row["our build s"]))


def _skipgram(state):
    row = vectors.versus_gensim("skipgram", state)
    return _row("analogies", (row["peer analogies"], row["peer s"]), (row["our analogies"], row["our s"]))


def _estimator(race, metric, state):
    row = next(race(state))
    return _row(metric, (row[f"peer {metric}"], row["peer s"]), (row[f"our {metric}"], row["our s"]))


def _knn(state):
    return _estimator(estimators.knn, "accuracy", state)


def _kmeans(state):
    return _estimator(estimators.kmeans, "inertia", state)


def _softmax(state):
    return _estimator(estimators.softmax, "accuracy", state)


def _all(state):
    wanted = os.environ.get("HORNBOOK_BENCHMARK_MODELS")
    for race in (_gpt, _lstm, _resnet, _pspnet, _yolov2, _gpt2, _ngram, _skipgram, _knn, _kmeans, _softmax):
        if not wanted or race.__name__[1:] in wanted.split(","):
            yield {"race": race.__name__[1:], **race(state)}


def idle():
    """with nothing else running"""
    return _all(nullcontext)


def without_bf16():
    """with torch held to AVX2, as on an older processor"""
    return _all(_older)


def busy():
    """beside a program that keeps one core busy"""
    return _all(busy_core)


if __name__ == "__main__":
    main(idle, without_bf16, busy)
