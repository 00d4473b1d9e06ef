"""One model of each kind of task is trained on files, opened again, scored, used and trained further."""

import json
import runpy
from pathlib import Path

import pytest

import hornbook
from hornbook import catalogue

ROOT = Path(__file__).parent.parent.parent
GENERATED = runpy.run_path(str(ROOT / "benchmarks" / "generated.py"))

CASES = {  # the model, the generator of its data, and how much of that
    "tables/classify": ("logistic", "classes", 60),
    "tables/regress": ("boosting", "numbers", 60),
    "tables/density": ("gaussian", "numbers", 60),
    "tables/reduce": ("pca", "numbers", 60),
    "tables/cluster": ("kmeans", "numbers", 60),
    "series/forecast": ("lstm", "series", 200),
    "language/language-model": ("gpt", "lines", 100),
    "language/chat": ("gpt", "pairs", 100),
    "language/preference": ("rlhf", "preferences", 100),
    "text/classify": ("bow", "reviews", 40),
    "text/tag": ("lstm", "tagged", 40),
    "text/pretrain": ("bert", "gaps", 60),
    "vectors/embed": ("skipgram", "lines", 200),
    "translation/translate": ("transformer", "pairs", 100),
    "translation/chat": ("seq2seq", "pairs", 100),
    "translation/caption": ("captioner", "captioned", 12),
    "images/classify": ("resnet", "photos", 20),
    "detection/detect": ("yolov2", "objects", 10),
    "regions/detect": ("fast-rcnn", "objects", 6),
    "segmentation/segment": ("fcn", "objects", 10),
    "pose/pose": ("openpose", "people", 6),
    "faces/verify": ("face", "portraits", 50),
    "faces/classify": ("face", "portraits", 20),
    "faces/align": ("face-align", "landmarks", 10),
    "generative/draw": ("vae", "photos", 20),
    "generative/draw-pairs": ("cogan", "domains", 20),
    "generative/illustrate": ("text-gan", "captioned", 12),
    "generative/restyle": ("cyclegan", "domains", 20),
    "games/control": ("q-learning", "maze", 16),
}
"""Any other kind is trained on its built-in sample."""
KINDS = {f"{recipe.family}/{recipe.task}": entry.name for entry in catalogue.entries() for recipe in entry.recipes}

QUICK = {"size": "tiny", "checks": 1, "batch_size": 4, "boards": 2, "updates": 1, "match_games": 2, "proposals": 12}
QUICK |= {"search_size": 32, "simulations": 2, "training_simulations": 2}
IN_ONE_PASS = ("logistic", "boosting", "gaussian", "pca", "kmeans", "bow")
DRAWING = ("draw", "draw-pairs", "illustrate")
WRITING_PICTURES = ("detect", "segment", "pose", "align", "restyle")


def quick_options(model, kind):
    [recipe] = [recipe for recipe in catalogue.find(model).recipes if f"{recipe.family}/{recipe.task}" == kind]
    if model in IN_ONE_PASS:
        return []
    return [
        "--steps=2",
        *(f"--set={name}={QUICK[name]}" for name in recipe.load().settings.declared() if name in QUICK),
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_a_task_from_its_files_to_its_results(kind, cli, portrait):
    model, generator, count = CASES.get(kind, (KINDS[kind], None, 0))
    task = kind.partition("/")[2]
    Path("数据").mkdir()
    data, new = GENERATED[generator](Path("数据"), count) if generator else (None, None)
    words = ["train", model, *filter(None, [data]), "--task", task, *quick_options(model, kind)]
    metrics = cli(*words, "--out", "运行 一", "--json").json["metrics"]
    assert "</html>" in Path("运行 一", "report.html").read_text("utf-8")
    assert json.dumps(str(Path.cwd()), ensure_ascii=False)[1:-1] not in Path("运行 一", "run.json").read_text("utf-8")

    Path("运行 一").rename("运行 二")  # Windows refuses this while any of its files is open
    assert cli("evaluate", "运行 二", "--json").json["metrics"] == pytest.approx(metrics, rel=1e-3, abs=1e-3)
    if task in DRAWING:
        prompt = ["--prompt", "a red disc"] if task == "illustrate" else []
        assert all(map(Path.is_file, map(Path, cli("generate", "运行 二", "-n", 2, *prompt, "--json").json["files"])))
    elif new:
        new = portrait if kind.startswith("faces") else new
        out = "结果" if task in WRITING_PICTURES else "结果.csv"
        assert cli("predict", "运行 二", new, "--out", out, "--json").json["count"] > 0
        assert Path(out).exists()
    if model not in IN_ONE_PASS:
        assert cli("resume", "运行 二", "--steps", 3, "--json").json["metrics"].keys() == metrics.keys()
    Path("数据").rename("旧数据")


@pytest.mark.parametrize("name", ["logistic", "ar", "bow", "resnet", "yolov2", "fcn", "transformer"])
def test_a_run_that_was_made_on_linux_finds_its_data_and_scores_as_it_did(name):
    run = hornbook.load(ROOT / "tests" / "verbs" / "format-1" / name, device="cpu")
    scores = run.evaluate()
    assert {name: scores[name] for name in run.metrics} == pytest.approx(run.metrics, rel=0.02, abs=0.01)
