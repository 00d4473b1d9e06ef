"""Every verb, in this process."""

import hashlib
import io
import os
import re
import runpy
import shlex
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import hornbook
from hornbook.data import spool
from hornbook.data.folders import is_on_disk
from hornbook.data.images.reader import read_pictures
from hornbook.web import uploads

TINY = "--steps 2 --size tiny --set checks=1"
SESSIONS = {  # each command, and a piece of what it prints
    "browsing": {"list": "alphago", "datasets": "titanic", "cache": "缓存", "doctor --json": "findings"},
    "lessons": {
        "explain lstm --lang zh --out 解释.html": "解释.html",
        "show convolution --lang zh --out 卷积.html": "卷积.html",
        "show backprop": "0.",
    },
    "tables": {
        "preview 房*.csv --target 价格 --out 预览.html": "预览.html",
        "preview 房价.xlsx --target 价格": "价格",
        "train ridge 房价.csv --target 价格 --out 岭": "report.html",
        "predict 岭 房*.csv": "prediction",
        "inspect 岭 面积=50,区=北 --out 内部.html": "内部.html",
        "export 岭 --format onnx --out 模型.onnx": "模型.onnx",
        "compare 房价.csv ridge knn --target 价格 --set alpha=0,10 --folds 2": "alpha=10",
        "auto 房价.csv --target 价格 --time 15s": "report.html",
        "runs --prune": "岭",
    },
    "text": {
        "train ngram 书.txt --out 书": "report.html",
        "generate 书 --prompt 宝玉 -n 5": "宝玉",
        "predict 书 con ... 什么?": "什么?",
        "export 书 --format arpa --out 书.arpa": "书.arpa",
        f"train gpt 书.txt {TINY} --tokens bpe --out 模型": "report.html",
        "export 模型 --format hf --out 导出": "导出",
        "generate 导出 --prompt 宝玉 -n 5": "宝玉",
    },
    "pictures": {
        f"train resnet {TINY} --out 图": "report.html",
        "resume 图 --steps 3": "report.html",
        "evaluate 图": "accuracy",
        "inspect 图 照片.jpg --out 内部.html": "内部.html",
        "predict 图 影片.mp4 --out 结果": "结果",
        "export 图 --format onnx --out 图.onnx": "图.onnx",
    },
    "labels": {
        "train bow 电影.csv --target 类型 --out 多": "report.html",
        "predict 多 笑声和枪声 --out 类型.csv": "类型.csv",
        "export 多 --format onnx --out 多.onnx": "多.onnx",
    },
    "faces": {
        f"train face {TINY} --set image_size=32 --out 脸": "report.html",
        "face enrol 脸 张三 照*.jpg": "张三",
        "face identify 脸 照片.jpg": "张三",
        "face verify 脸 照片.jpg 照片.jpg": "",
        "face forget 张三": "张三",
    },
    "games": {
        "play chess minimax:depth=1 random --out 棋谱.pgn": "minimax",
        "play go-5x5 random random --out 棋谱.sgf": "random",
        "analyse tic-tac-toe B2": "",
        "life glider --steps 8 --out 生命.gif": "population 5",
        "plan --time 9h --out 计划.txt": "(",
    },
    "reasoning": {
        'prove "(p -> q) -> (~q -> ~p)"': "⊢",
        "query 家谱.pl 父亲(X,小王)": "老王",
        "consult bacteria": "",
        "dendral C5H12O": "14",
        'ask "Can Pip fly?"': "no",
        'ask "This gas makes balloons float" --docs elements': "Helium",
        "translate --rules russian": "oil",
        "chat eliza --script chinese": "你",
        "chat shrdlu": "",
    },
}
IN_PROCESSES_OF_THEIR_OWN = {"serve", "studio"}


@pytest.fixture
def files(portrait):
    import xlsxwriter

    rows = [("面积", "区", "价格"), *((40 + n * 7 % 61, "南北"[n % 2], 90 + 21 * n % 183 + n % 5) for n in range(60))]
    Path("房价.csv").write_text("".join(f"{a},{b},{c}\n" for a, b, c in rows), "gbk", newline="\r\n")
    with xlsxwriter.Workbook("房价.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    sentences = (f"{who}看见{what}{n}次。\n" for n in range(20) for who in ("宝玉", "姑娘") for what in "花月诗酒")
    Path("书.txt").write_text("".join(sentences), "utf-16")
    genres = {"笑声": "喜剧", "枪声": "战争", "眼泪": "剧情"}
    films = (
        f"第{n}部电影里有很多{a}和{b},{genres[a]};{genres[b]}\n" for n in range(9) for a, b in permutations(genres, 2)
    )
    Path("电影.csv").write_text("简介,类型\n" + "".join(films), "gbk")
    Path("家谱.pl").write_text("父亲(老王, 小王).\n", "utf-8-sig")
    runpy.run_path(str(Path(__file__).parent.parent / "verbs" / "test_predict_video.py"))["film"](Path("影片.mp4"))


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("session", SESSIONS)
def test_the_commands_work(session, cli, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    faults = []
    for command, expected in SESSIONS[session].items():
        monkeypatch.setattr("sys.stdin", io.StringIO("我很难过\n" if command.startswith("chat") else ""))
        outcome = cli(*shlex.split(command))
        if outcome.status or not outcome.out or expected not in outcome.out + outcome.err:
            faults.append(f"{command}\n{outcome.out}\n{outcome.err}")
    assert not faults, "\n".join(faults)


def test_no_verb_is_left_out(cli):
    verbs = set(re.findall(r"(?m)^  (\w+)", cli("--help").out.partition("\nCommands")[2]))
    assert verbs == {command.split()[0] for each in SESSIONS.values() for command in each} | IN_PROCESSES_OF_THEIR_OWN


def test_pictures_have_the_fingerprint_that_their_order_on_linux_gives():
    for number, name in enumerate(["Zebra/B", "Zebra/_", "Zebra/a", "ant/Z", "ant/a", "ant/猫"]):
        Path("照片", name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (4, 4), number).save(Path("照片", f"{name}.bmp"))
    by_shade = sorted(Path("照片").rglob("*.bmp"), key=lambda path: path.read_bytes())
    digests = b"".join(hashlib.sha256(path.read_bytes()).digest() for path in by_shade)
    assert read_pictures(Path("照片")).content == hashlib.sha256(digests).hexdigest()


def test_mapped_files_outlast_their_names_and_a_cleared_cache(monkeypatch, cli):
    monkeypatch.setattr(spool, "MAPPED_ABOVE", 8)
    assert spool.spool([np.arange(9), np.arange(9)], np.int32).sum() == 72
    monkeypatch.setattr("hornbook.data.images.cache._MOST_IN_MEMORY", 0)
    pictures = list(np.random.default_rng(0).integers(256, size=(10, 20, 20, 3), dtype=np.uint8))
    run = hornbook.train("resnet", (pictures, [0, 1] * 5), steps=2, size="tiny", image_size=16, quiet=True)
    assert cli("cache", "--clear").status == 0
    assert hornbook.resume(run, steps=4, quiet=True).metrics.keys() == run.metrics.keys()


@pytest.mark.skipif(os.name != "nt", reason="only Windows has such names")
def test_names_that_windows_would_take_for_others():
    assert not any(map(is_on_disk, ["nul", "con", "...", " "]))
    stream = io.BytesIO(b'[["set/12:30?.csv", 1], ["set/nul", 1]]\nab')
    saved = {path.name: path.read_bytes() for path in uploads.receive(stream, Path.cwd()).iterdir()}
    assert saved == {"12_30_.csv": b"a", "_nul": b"b"}
