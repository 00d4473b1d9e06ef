"""Small generated stand-ins for the files, runs, hub ids and programs that the manual names."""

import json
import os
import re
import runpy
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import hornbook

ROOT = Path(__file__).parent.parent.parent
SYMBOLIC = ROOT / "src" / "hornbook" / "symbolic"
GENERATED = runpy.run_path(str(ROOT / "benchmarks" / "generated.py"))

WHO, DOES = ["the king", "a woman", "the man", "the queen", "the river"], ["sees", "likes", "follows", "paints"]
ENGLISH = [f"{one} {does} {other}." for one in WHO for does in DOES for other in WHO]
CHINESE = [
    f"{one}{does}{other}。" for one in ("宝玉", "姑娘", "太太") for does in ("看见", "喜欢") for other in "花月诗酒"
] * 4
PAIRS = list(zip(ENGLISH, CHINESE, strict=False))
HOUSES = [f"{40 + n},{('north', 'south')[n % 2]},{90 + 3 * n + n % 7}" for n in range(40)]
PASSENGERS = [
    f"{n * 7 % 61},{('male', 'female')[n % 2]},{n * 11 % 47},{('no', 'yes', '', '')[n % 4]}" for n in range(60)
]
TREES = ["".join(f"{n}\t{word}\t_\tT{n}" + "\t_" * 6 + "\n" for n, word in enumerate(s.split(), 1)) for s in ENGLISH]
ELEMENTS = SYMBOLIC / "knowledge" / "libraries" / "elements.md"
CLUES = [f'"{clue}",{name}' for name, clue in re.findall(r"# (\w+).*\n\w+ ([^.]+)", ELEMENTS.read_text("utf-8"))]


def lines(*items):
    return lambda path: path.write_text("".join(f"{item}\n" for item in items), "utf-8")


def labelled(header, texts):
    return lines(header, *(f"{text},{number % 2}" for number, text in enumerate(texts)))


def copied(source):
    return lambda path: shutil.copy(SYMBOLIC / source, path)


def quoted(page, start):
    """The example of such a file that the page itself shows."""
    blocks = next((ROOT / "docs").rglob(page)).read_text("utf-8").split("```")
    return lines(next(block for block in blocks if block.startswith(f"\n{start}")).strip())


def folder(**parts):
    def write(path):
        for name, write_part in parts.items():
            path.mkdir(exist_ok=True)
            write_part(path / name)

    return write


def generated(kind, count):
    return lambda path: GENERATED[kind](path, count)


def split(kind):
    return folder(train=generated(kind, 12), test=generated(kind, 4))


def photo(path):
    """A portrait in the public domain, since the cascade finds no face in a generated one."""
    from matplotlib import cbook

    with cbook.get_sample_data("grace_hopper.jpg") as file:
        Image.open(file).reduce(4).save(path)


def video(path):
    runpy.run_path(str(ROOT / "tests/verbs/test_predict_video.py"))["film"](path)


def trained(model, *data, **settings):
    return lambda path: hornbook.train(model, *data, out=path, quiet=True, **settings)


def exported(format, model, *data, **settings):
    def write(path):
        hornbook.train(model, *data, out=tempfile.mkdtemp(dir="."), quiet=True, **settings).export(format, path)

    return write


def resnet18(path):
    import safetensors.torch
    import torchvision

    usual = {"input_size": [3, 32, 32], "mean": [0.5] * 3, "std": [0.25] * 3}
    config = {"architecture": "resnet18", "num_classes": 1000, "pretrained_cfg": usual}
    folder(**{"config.json": lines(json.dumps(config))})(path)
    safetensors.torch.save_file(torchvision.models.resnet18().state_dict(), path / "model.safetensors")


def engine(game):
    """Hornbook's own random player, under the name of another program."""

    def write(_):
        program = Path(os.environ["PATH"].split(os.pathsep)[0], {"chess": "stockfish", "go": "gnugo"}[game])
        lines("#!/bin/sh", f'exec "{sys.executable}" -m hornbook serve {game} random')(program)
        program.chmod(0o755)

    return write


_SANDALS = folder(**{name: folder(**{f"{n}.jpg": photo for n in range(5)}) for name in ("Sandal", "Coat")})
_LLAMA = {"positions": "rotary", "norm": "rms", "gated": True}
_SIDES = {"en": ENGLISH, "de": [" ".join(reversed(sentence.split())) for sentence in ENGLISH]}

_WRITERS = {
    # Text
    "book.txt corpus.txt": lines(*ENGLISH * 4),
    "corpus/": folder(**{"one.txt": lines(*ENGLISH), "two.txt": lines(*ENGLISH)}),
    "红楼梦.txt": lines(*CHINESE * 4),
    "questions-words.txt": lines(": family", "man woman king queen"),
    "films.csv": lines("plot,genres", *(f"{text},{('war', 'drama', 'drama;war')[len(text) % 3]}" for text in ENGLISH)),
    "reviews.csv": labelled("text,label", ENGLISH),
    "waimai": labelled("review,label", CHINESE),
    "titanic": lines("age,sex,fare,label", *PASSENGERS),
    "评论.csv 外卖评论.csv": labelled("评论,label", CHINESE),
    "treebank.conllu": lines(*TREES),
    "treebank/": folder(**{"train.conllu": lines(*TREES[10:]), "dev.conllu": lines(*TREES[:10])}),
    "pairs.tsv 问答.tsv": lines(*map("\t".join, PAIRS)),
    "instructions.json": lines(json.dumps([{"instruction": one, "output": other} for one, other in PAIRS])),
    "preferences.jsonl": lines(*(json.dumps({"prompt": one, "chosen": two, "rejected": "No."}) for one, two in PAIRS)),
    "multi30k/": folder(
        **{f"train.{side}": lines(*text[5:]) for side, text in _SIDES.items()},
        **{f"test_2016_flickr.{side}": lines(*text[:5]) for side, text in _SIDES.items()},
    ),
    "news.de": lines(*_SIDES["de"][:2]),
    # Tables
    "houses.csv new-houses.csv": lines("area,district,price", *HOUSES),
    "房价.csv": lines("面积,区,价格", *HOUSES),
    "passengers.csv": lines("age,sex,fare,survived", *PASSENGERS),
    "labelling.txt": quoted("few-labels.md", "# Women"),
    "shop-sales.csv": lines(
        "date,sales,price,holiday,visits",
        *(
            f"{np.datetime64('2024-01-01') + n},{n % 7 if n < 90 else ''},{n % 3},{('fair', '')[n % 2]},{n % 5}"
            for n in range(120)
        ),
    ),
    "traffic.csv": lines(
        "time,volume", *(f"{np.datetime64('2020-01-01T00:00') + 60 * n},{n % 24}" for n in range(600))
    ),
    # Pictures
    "cat.jpg dog.jpg face.jpg horse.jpg street.jpg party.jpg a.jpg b.jpg me-1.jpg me-2.jpg 猫.jpg": photo,
    "street.mp4": video,
    "new/ smiling/ neutral/": folder(**{"1.jpg": photo, "2.jpg": photo}),
    "photos/ 照片/": generated("photos", 20),
    "fashion-mnist": _SANDALS,
    "horse2zebra/": generated("domains", 20),
    "flickr8k/": split("captioned"),
    "my-dataset/ 标注数据/ streets/": split("objects"),
    "faces.md:people/": generated("portraits", 50),
    "pose.md:people/": generated("people", 10),
    "landmarks/": generated("landmarks", 10),
    # Hub ids, and what an earlier command of the reader's would have left
    "timm/resnet18.a1_in1k": resnet18,
    "google-bert/bert-base-uncased google-bert/bert-base-chinese": exported("hf", "bert", ENGLISH + CHINESE),
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": exported("hf", "bert", ENGLISH + CHINESE),
    "openai-community/gpt2": exported("hf", "gpt", ENGLISH, tokens="bpe"),
    "HuggingFaceTB/SmolLM2-135M-Instruct": exported("hf", "gpt", PAIRS, task="chat", **_LLAMA),
    "games.md:runs/alphago-zero-1": trained("alphago-zero", "go-7x7"),
    "generative.md:runs/vae-1": trained("vae"),
    "pose.md:runs/cpm-1": trained("cpm", "people/"),
    "pose.md:runs/yolov2-1": trained("yolov2", "people/"),
    # The symbolic systems
    "uci:stockfish": engine("chess"),
    "gtp:gnugo": engine("go"),
    "problems.epd": lines('6k1/5ppp/8/8/8/8/8/R3K3 w - - bm Ra8#; id "back rank";'),
    "records/": folder(**{"games.sgf": copied("../data/games/sample.sgf")}),
    "domain.pddl": copied("planning/examples/courier-domain.pddl"),
    "problem.pddl": copied("planning/examples/courier-problem.pddl"),
    "maze.txt": lines("S..X", ".#..", "...G"),
    "pattern.rle": copied("life/examples/glider.rle"),
    "problem.p": lines("fof(rule, axiom, ![X]: (p(X) => q(X))).", "fof(goal, conjecture, p(a) => q(a))."),
    "my-rules.pl": lines("父亲(老王, 小王)."),
    "rules.pl": lines("path(a, d, [a, b, d])."),
    "rules.txt": quoted("consult.md", "note"),
    "case.txt": lines("cranks: no", "voltage: 11"),
    "peaks.txt": lines("29 70", "57 100", "86 20"),
    "my-facts.txt": lines("a canary is a bird", "birds can fly"),
    "articles/": folder(**{"elements.md": copied(ELEMENTS)}),
    "learn.csv": lines("clue,answer", *CLUES[3:]),
    "held-out.csv": lines("clue,answer", *CLUES[:3]),
    "my-script.txt": quoted("eliza.md", "(Hello"),
    "blocks.txt": quoted("shrdlu.md", "big red block"),
    "my-dictionary.txt": quoted("translate.md", "# word"),
    "text.txt": lines("Kachestvo uglya."),
}
WRITERS = {name: write for names, write in _WRITERS.items() for name in names.split()}


def provide(page, words):
    """Write the stand-in for each of these words that has one. A name may be for one page, as `PAGE:NAME`."""
    for word in words:
        if (write := WRITERS.get(f"{page}:{word}") or WRITERS.get(word)) and not Path(word).exists():
            Path(word).parent.mkdir(parents=True, exist_ok=True)
            write(Path(word))


def variables(page):
    """What the page's Python takes for granted."""
    given = {"hornbook": hornbook, "json": json, "np": np, "Image": Image, "more": PAIRS}
    pictures = np.random.default_rng(0).integers(256, size=(10, 32, 32, 3), dtype=np.uint8)
    if page == "tables.md":
        import polars

        rows = [("Dream", 40.0 + n, ("Adelie", "Gentoo")[n // 10]) for n in range(20)]
        given["frame"] = polars.DataFrame(rows, ["island", "bill_length_mm", "species"], orient="row")
    if page in ("images.md", "detection.md", "regions.md"):
        import onnxruntime
        import torch

        class MyNet(torch.nn.Sequential):
            def __init__(self, num_classes, image_size):
                super().__init__(torch.nn.Flatten(), torch.nn.Linear(3 * image_size**2, num_classes))

        given |= {"onnxruntime": onnxruntime, "MyNet": MyNet, "pictures": pictures, "labels": ["cat", "dog"] * 5}
        given |= {"rgb": pictures[0], "images": torch.rand(2, 3, 32, 32), "maps": torch.rand(1, 4, 5, 7)}
        given["regions"] = torch.tensor([[0.0, 8, 8, 64, 48]])
    return given
