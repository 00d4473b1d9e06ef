"""Save a tiny run of every task of every model, as the first release of a format must. `make saved-runs` runs this.

It writes the folder `format-N` beside this file, for `test_formats.py`, and never replaces one.
"""

import contextlib
import io
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from run_sources import PUBLISHED, write_data
from test_formats import answers, assert_close, assert_scores_as_saved

import hornbook
from hornbook import catalogue
from hornbook.engine.folder import RunFolder
from hornbook.engine.migration import FORMAT

SEEDS = 8
NOISE = 1e-4  # of each weight: about a hundred times the difference that another processor's rounding makes

NETWORK = {"steps": 20, "checks": 1, "precision": "fp32"}
CNN = NETWORK | {"size": "tiny", "width": 4}
CLASSIFIER = CNN | {"steps": 80, "lr": 0.02}
HIDDEN = CNN | {"hidden": 8}
REGIONS = HIDDEN | {"features": 8, "batch_size": 4, "proposals": 24, "most_boxes": 4, "mirror": True}
SEARCHED = REGIONS | {"steps": 15, "search_size": 32}
ONE_STAGE = CNN | {"neck": 8, "most_boxes": 4, "mirror": True}
SEGMENTER = CNN | {"image_size": 32, "mirror": True, "zoom": 1.3, "shrink": 1.1, "tint": 0.1}
FACE = CNN | {"image_size": 32}
GAN = CNN | {"batch_size": 16, "lr": 0.01, "code": 8, "judge": "resnet"}  # the default judge takes 300 KB
CYCLEGAN = CNN | {"batch_size": 4, "lr": 0.01, "blocks": 1, "judge": "resnet"}
STORY = {"data": "data/story.txt"}
LANGUAGE = NETWORK | STORY | {"layers": 1, "width": 8, "window": 8, "batch_size": 8}
VECTORS = STORY | {"steps": 20, "size": "tiny", "dim": 8, "threads": 1}
RECURRENT = NETWORK | {"size": "tiny", "layers": 1, "width": 8, "dim": 8, "lr": 0.02}
ATTENTION = NETWORK | {"layers": 1, "width": 16, "heads": 1, "d_ff": 16, "context": 64}
LLAMA = ATTENTION | {"positions": "rotary", "norm": "rms", "gated": True, "heads": 2, "kv_heads": 1, "bias": "qkv"}
SEQ2SEQ = NETWORK | {"layers": 1, "width": 16, "max_vocab": 330, "max_length": 16, "beam": 2, "lr": 0.02}
FORECASTER = NETWORK | {"width": 8, "tau": 12, "horizon": 2}
PLAYER = CNN | {"steps": 6, "boards": 2, "updates": 4, "simulations": 2, "match_games": 2}
TREES = {"trees": 8, "leaves": 4}
ORDERS = {"data": "data/orders.csv", "target": "late"}
ANIMALS = {"data": "data/animals.csv"}
SHOPS = {"data": "data/shops.csv", "target": "sales", "past_covariates": "visits", "future_covariates": "price+offer"}
MEMBERS = "2 boosting trees=4 leaves=4 + 1 extra-trees trees=2 leaf_rows=9 + 1 mlp width=4 max_iter=5 + 1 knn"

RUNS = {
    # A name: the model, its task and the options of `train`. A run may start from one above it.
    **{name: (name, "regress", {}) for name in ("linear", "ridge", "lasso")},
    **{name: (name, "classify", {}) for name in ("logistic", "perceptron", "svm", "naive-bayes", "knn")},
    **{name: (name, "classify", {}) for name in ("self-training", "label-model")},
    "knn-regress": ("knn", "regress", {}),
    "mlp": ("mlp", "classify", NETWORK | {"width": 8}),
    "mlp-regress": ("mlp", "regress", NETWORK | {"width": 8}),
    "boosting": ("boosting", "classify", TREES),
    "boosting-regress": ("boosting", "regress", TREES | {"components": 2}),
    "kmeans": ("kmeans", "cluster", {}),
    "pca": ("pca", "reduce", {}),
    "gaussian": ("gaussian", "density", {}),
    "naive-bayes-threshold": ("naive-bayes", "classify", ORDERS | {"recall": 0.9}),
    "ridge-searched": ("ridge", "regress", ORDERS | {"target": "价格", "alpha": [0.1, 10]}),
    "auto": ("auto", "classify", ORDERS | {"time": "1s", "trees": 4}),  # with no time for trials, it makes an ensemble
    "ensemble": ("ensemble", "classify", {"members": f"{MEMBERS} + 1 logistic"}),
    "ensemble-regress": ("ensemble", "regress", {"members": f"{MEMBERS} + 1 ridge"}),
    # Series
    "ar": ("ar", "forecast", {"tau": 12, "horizon": 2}),
    "ar-panel": ("ar", "forecast", SHOPS | {"tau": 7, "horizon": 2}),
    **{f"{name}-forecast": (name, "forecast", FORECASTER) for name in ("rnn", "lstm")},
    "lstm-panel": ("lstm", "forecast", FORECASTER | SHOPS),
    # Text
    "ngram": ("ngram", "language-model", STORY),
    "rnn": ("rnn", "language-model", LANGUAGE),
    "lstm": ("lstm", "language-model", LANGUAGE | {"tokens": "word"}),
    "gpt": ("gpt", "language-model", LANGUAGE | {"context": 8}),
    **{name: (name, "embed", VECTORS) for name in ("cbow", "skipgram")},
    "bow": ("bow", "classify", {}),
    "bow-labels": ("bow", "classify", ANIMALS),
    "naive-bayes-classify-text": ("naive-bayes", "classify", {"ngrams": 2}),
    **{f"{name}-{task}": (name, task, RECURRENT) for name in ("rnn", "lstm") for task in ("classify", "tag")},
    "lstm-labels": ("lstm", "classify", RECURRENT | ANIMALS),
    "bert-pretrain": ("bert", "pretrain", ATTENTION | STORY | {"max_vocab": 300, "window": 16}),
    **{f"bert-{task}": ("bert", task, ATTENTION) for task in ("classify", "tag")},
    "bert-frozen": ("bert", "classify", NETWORK | {"weights": "bert-classify", "frozen": 1}),
    "bert-encoder": ("bert", "classify", NETWORK | ANIMALS | {"weights": "published/encoder"}),
    **{f"gpt-{task}": ("gpt", task, ATTENTION) for task in ("classify", "chat")},
    "gpt-llama": ("gpt", "chat", LLAMA),
    "gpt-lora": ("gpt", "chat", NETWORK | {"weights": "published/llama", "lora": 2}),
    "rlhf": ("rlhf", "preference", NETWORK | {"layers": 1, "width": 8, "batch_size": 8, "lr": 0.02}),
    **{f"seq2seq-{task}": ("seq2seq", task, SEQ2SEQ) for task in ("translate", "chat")},
    "transformer": ("transformer", "translate", SEQ2SEQ | {"heads": 1, "d_ff": 16, "steps": 80}),
    "captioner": ("captioner", "caption", NETWORK | {"hidden": 16, "width": 8, "image_size": 16, "beam": 2}),
    # Pictures
    **{name: (name, "classify", CLASSIFIER | {"hidden": 8}) for name in ("alexnet", "vgg")},
    **{name: (name, "classify", CLASSIFIER) for name in ("resnet", "squeezenet", "mobilenet")},
    "shufflenet": ("shufflenet", "classify", NETWORK | {"size": "tiny"}),
    "resnet-labels": ("resnet", "classify", CNN | {"data": "data/stripes/labels.csv", "mirror": True}),
    "resnet-16-bit": ("resnet", "classify", CNN | {"data": "data/cells", "shortcuts": False}),
    "resnet-frozen": ("resnet", "classify", NETWORK | {"weights": "resnet", "frozen": 3, "skip_to_head": True}),
    "resnet-timm": ("resnet", "classify", NETWORK | {"data": "data/domains", "weights": "published/timm"}),
    "yolo": ("yolo", "detect", ONE_STAGE | {"hidden": 8}),
    **{name: (name, "detect", ONE_STAGE) for name in ("yolov2", "ssd")},
    **{name: (name, "detect", SEARCHED | {"svm_pictures": 8}) for name in ("rcnn", "sppnet")},
    "fast-rcnn": ("fast-rcnn", "detect", SEARCHED),
    **{name: (name, "detect", REGIONS) for name in ("faster-rcnn", "mask-rcnn")},
    **{name: (name, "segment", SEGMENTER | {"hidden": 8}) for name in ("fcn", "pspnet")},
    "segnet": ("segnet", "segment", SEGMENTER),
    "pspnet-skips": ("pspnet", "segment", SEGMENTER | {"hidden": 8, "skips": 1}),
    **{name: (name, "pose", HIDDEN | {"batch_size": 4}) for name in ("cpm", "openpose")},
    "ppn": ("ppn", "pose", HIDDEN | {"batch_size": 4, "steps": 60, "lr": 0.02}),
    "face-align": ("face-align", "align", FACE),
    "face-verify": ("face", "verify", FACE | {"dim": 8, "aligner": "face-align"}),
    "face-classify": ("face", "classify", FACE | {"dim": 8}),
    "gan-draw": ("gan", "draw", GAN),
    "gan-simulate": ("gan", "simulate", NETWORK | {"width": 4, "code": 8}),
    **{name: (name, "draw", GAN) for name in ("dcgan", "cgan", "vae", "vae-gan", "bigan")},
    "text-gan": ("text-gan", "illustrate", GAN | {"image_size": 8}),
    "cogan": ("cogan", "draw-pairs", GAN),
    "cyclegan": ("cyclegan", "restyle", CYCLEGAN),
    "cyclegan-resnet": ("cyclegan", "restyle", CYCLEGAN | {"data": "data/domains", "weights": "resnet-labels"}),
    # Games
    "q-learning": ("q-learning", "control", {"steps": 200, "slip": 0.2}),
    "alphago": ("alphago", "play", PLAYER | {"batch_size": 32, "rollouts": 0}),
    "alphago-zero": ("alphago-zero", "play", PLAYER | {"training_simulations": 4}),
    "alphago-zero-gomoku": ("alphago-zero", "play", PLAYER | {"data": "gomoku-5x5", "training_simulations": 4}),
}

KEEP_CHECKPOINT = {
    # All of them would double the folder's size. These cover each kind of learner.
    *("ridge", "auto", "mlp", "lstm-panel", "gpt", "lstm", "cbow", "lstm-tag", "bert-pretrain", "bert-frozen"),
    *("gpt-lora", "rlhf", "resnet", "resnet-frozen", "yolov2", "sppnet", "segnet", "face-verify"),
    *("gan-draw", "gan-simulate", "vae", "vae-gan", "q-learning", "alphago", "alphago-zero"),
}


def save(destination, runs):
    """The runs are made in a scratch folder, under relative paths, and moved to the `destination` when all is well."""
    if destination.exists():
        sys.exit(f"{destination} exists. The runs of a released format are never remade.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, destination.name)
        folder.mkdir()
        with contextlib.chdir(folder), contextlib.redirect_stderr(io.StringIO()):  # the inputs have unknown words
            write_data(Path("data"))
            expected = {name: save_one(name, *runs[name]) for name in runs}
        (folder / "answers.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n", "utf-8")
        prune(folder)
        require_no_paths(folder, [Path(scratch), Path.home(), Path(hornbook.__file__).parent])
        shutil.move(folder, destination)


def save_one(name, model, task, options):
    """Train with one seed after another until no answer or score hangs on a near tie, and give the answers."""
    weights = options.get("weights")
    if weights in PUBLISHED:
        PUBLISHED[weights](Path(weights))
    for seed in range(SEEDS):
        given = options | {"task": task, "out": name, "seed": seed, "device": "cpu", "quiet": True}
        run = hornbook.auto(**given) if model == "auto" else hornbook.train(model, **given)
        expected = answers(run)
        if is_steady(name, expected, NOISE) and is_steady(name, expected, -NOISE):
            print(f"{name}: seed {seed}", flush=True)
            return expected
        shutil.rmtree(name)
    sys.exit(f"With every seed, {name} answers otherwise once it is loaded and its weights are moved a little.")


def is_steady(name, expected, noise):
    """Whether the saved run passes its test with noise on its weights. One of the two signs tips any near tie."""
    rng = np.random.default_rng(0)
    weights = RunFolder(Path(name)).read_weights()
    for key, array in weights.items():
        if array.dtype == np.float32:  # in float64, rounding is too small to matter
            weights[key] = (array * (1 + noise * rng.standard_normal(array.shape))).astype(np.float32)
    run = hornbook.load(name, device="cpu")
    run.task.load_weights(weights)
    try:
        assert_scores_as_saved(run, run.evaluate(quiet=True))
        assert_close(answers(run), expected)
    except (AssertionError, ValueError):  # the second is for lists of different lengths
        return False
    return True


def prune(folder):
    """Remove what no test needs."""
    shutil.rmtree(folder / "published", ignore_errors=True)
    checkpoints = [path for path in folder.glob("*/checkpoint.safetensors") if path.parent.name not in KEEP_CHECKPOINT]
    for path in [*checkpoints, *folder.glob("*/report.html"), *folder.glob("*/.lock")]:
        path.unlink()


def require_no_paths(folder, private):
    for file in filter(Path.is_file, folder.rglob("*")):
        for path in private:
            if os.fsencode(f"{path}{os.sep}") in file.read_bytes():
                sys.exit(f"{file.relative_to(folder)} holds the path {path}.")


def left_out():
    """The tasks of the catalogue that `RUNS` lacks."""
    tasks = {(entry.name, recipe.task) for entry in catalogue.entries() for recipe in entry.recipes}
    return tasks - {(model, task) for model, task, _ in RUNS.values()}


if __name__ == "__main__":
    if left_out():
        sys.exit(f"Add these to RUNS: {sorted(left_out())}")
    with tempfile.TemporaryDirectory() as cache:
        os.environ |= {"HORNBOOK_CACHE": cache, "LANGUAGE": "en", "HF_HUB_OFFLINE": "1"}
        save(Path(__file__).resolve().with_name(f"format-{FORMAT}"), RUNS)
