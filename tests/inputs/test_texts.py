"""Ordinary input, from the user's file to the result, for every task that reads text."""

import csv
import html
import io
import json
import math
import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

import hornbook
from hornbook.errors import HornbookError

NETWORK = {"steps": 2, "checks": 1, "batch_size": 8, "layers": 1, "width": 8}
ENCODER_DECODER = NETWORK | {"max_length": 24, "beam": 2}
CASES = {
    "ngram/language-model": {},
    "lstm/language-model": NETWORK,
    "gpt/language-model": NETWORK | {"tokens": "bpe"},
    "cbow/embed": {"steps": 2, "dim": 32, "min_count": 1, "sample": 0},
    "bert/pretrain": NETWORK,
    "bow/classify": {},
    "naive-bayes/classify": {},
    "lstm/classify": NETWORK,
    "bert/classify": NETWORK,
    "gpt/classify": NETWORK,
    "lstm/tag": NETWORK,
    "bert/tag": NETWORK,
    "transformer/translate": ENCODER_DECODER,
    "seq2seq/chat": ENCODER_DECODER,
    "gpt/chat": NETWORK,
    "captioner/caption": ENCODER_DECODER | {"hidden": 8},
}
RUNNING = ("language-model", "embed", "pretrain")
FROM_TEXT = (*RUNNING, "classify", "tag", "translate", "chat")
HEADERS = {
    "classify": ("review", "label"),
    "translate": ("from", "into"),
    "chat": ("prompt", "reply"),
    "caption": ("file", "caption"),
}

MARKUP = "<script> [red] $x$"
TEXT = "the cat {} 我 不 喜欢 下雨 的 天气 ， 我 喜欢 北京 的 秋天 。"
LABELS = ["007", "NA", "<script>", "=1+1 [red] $x$"] * 3 + ["null"]  # the last class has one example
ROWS = [(f"{MARKUP} {TEXT.format(100 + number)}", label) for number, label in enumerate(LABELS)]
FRENCH = [(f"Où est passé le garçon n° {number} ? Il a déjà mangé à côté du théâtre.", "007") for number in range(13)]


def as_csv(*rows, delimiter=","):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return file.getvalue()


def cells(task, rows):
    """A text and its label, as the two columns of a task."""
    if task == "caption":
        return [(f"{number}.png", text) for number, (text, _) in enumerate(rows)]
    return [(text, label if task == "classify" else label and f"{label} {text}") for text, label in rows]


def save(task, rows, folder, encoding="utf-8", line_end="\n"):
    if task in RUNNING:
        content = "".join(f"{text} {label}\n" * 3 for text, label in rows)
    elif task == "tag":
        content = "".join("".join(f"{word}\t{label}\n" for word in text.split()) + "\n" for text, label in rows)
    else:
        content = as_csv(HEADERS[task], *cells(task, rows))
    Path(folder).mkdir(parents=True, exist_ok=True)
    if task == "caption":
        for number in range(len(rows)):
            Image.new("RGB", (8, 8), (number * 19, 0, 0)).save(Path(folder, f"{number}.png"))
    path = Path(folder, "猫.csv" if task in HEADERS else "猫.txt")
    path.write_bytes(content.replace("\n", line_end).encode(encoding))
    return path


def contents(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


class Case:
    """One model at one task, trained on read-only data under a name with Chinese and a space."""

    def __init__(self, name, home):
        self.model, self.task = name.split("/")
        self.options = CASES[name]
        self.data = save(self.task, ROWS, home / "数据 集")
        self.before = contents(self.data.parent)
        self.data.chmod(0o444)
        self.data.parent.chmod(0o555)
        try:
            self.run = self.train(self.data, out=home / "运行 1")
        finally:
            self.data.parent.chmod(0o755)

    def train(self, data, **options):
        plain = {"split": "random"} if self.task == "classify" else {}  # the rows are all near copies
        return hornbook.train(self.model, data, task=self.task, quiet=True, **plain | self.options | options)

    def asking(self, text):
        return f"{text} [MASK]" if self.task == "pretrain" and text else text


@pytest.fixture(scope="module")
def trained():
    return {}


@pytest.fixture
def case(request, trained, tmp_path_factory):
    if request.param not in trained:
        trained[request.param] = Case(request.param, tmp_path_factory.mktemp("case"))
    return trained[request.param]


@pytest.fixture
def no_figures(case, monkeypatch):
    """Drawing takes most of the time of a tiny run. This is for tests that train again and look at no figure."""
    monkeypatch.setattr(type(case.run.task), "sections", lambda *arguments: [])


@pytest.fixture(autouse=True)
def _short_replies(monkeypatch):
    """An untrained GPT never ends its reply."""
    monkeypatch.setattr("hornbook.tasks.language.chat._USUAL_LENGTH", 8)


def each(*tasks, one_model=False):
    """For every case of these tasks. What happens before the model is reached needs `one_model` for each."""
    names = [name for name in CASES if not tasks or name.split("/")[1] in tasks]
    names = {name.split("/")[1]: name for name in reversed(names)}.values() if one_model else names
    cases = [pytest.param(name, marks=pytest.mark.xdist_group(f"texts {name}")) for name in names]
    return pytest.mark.parametrize("case", cases, indirect=True)


def is_finite(metrics):
    return bool(metrics) and all(map(math.isfinite, metrics.values()))


# One reader for each kind of file


@each(one_model=True)
def test_training_reads_a_file_however_it_was_saved(case, no_figures):
    run = case.train(save(case.task, ROWS, "gbk", "gbk", "\r\n"))
    assert run.metrics == case.run.metrics
    np.testing.assert_equal(run.task.weights(), case.run.task.weights())


@each(one_model=True)
def test_evaluation_reads_a_file_however_it_was_saved(case):
    for rows, encoding in [(ROWS, "utf-8-sig"), (ROWS, "gbk"), (ROWS, "utf-16"), (FRENCH, "cp1252")]:
        clean = save(case.task, rows, "a")
        other = save(case.task, rows, "b", encoding, "\r\n")
        assert case.run.read(other).fingerprint == case.run.read(clean).fingerprint
    assert case.run.evaluate(save(case.task, ROWS, "b", "utf-16")) == case.run.evaluate(case.data)


@each(*FROM_TEXT, one_model=True)
def test_prediction_reads_a_file_however_it_was_saved(case):
    texts = [case.asking(text) for text, _ in ROWS[:4]]
    expected = case.run.predictions(texts).columns
    for encoding in ("utf-8-sig", "gbk", "utf-16"):
        Path("new.txt").write_bytes("\r\n".join(texts).encode(encoding))
        assert case.run.predictions([Path("new.txt")]).columns == expected


@each(*HEADERS, one_model=True)
def test_a_table_may_have_semicolons_a_title_and_blank_rows_or_be_a_workbook(case):
    header = HEADERS[case.task]
    rows = cells(case.task, ROWS)
    expected = case.run.evaluate(save(case.task, ROWS, "."))
    Path("a.csv").write_text(as_csv(["My data"], [], header, *rows[:3], [], *rows[3:], delimiter=";"), "utf-8")
    Path("bare.csv").write_text(as_csv(*rows), "utf-8")
    pl.DataFrame(rows, header, orient="row").write_excel("a.xlsx")
    assert any("line 1" in note for note in case.run.read("a.csv").notes.lines())
    for name in ("a.csv", "a.xlsx", "bare.csv")[: 2 if case.task == "translate" else 3]:
        assert case.run.evaluate(name) == expected


@each("classify", "tag")
def test_labels_stay_the_strings_that_they_were(case):
    assert set(LABELS[:4]) <= set(case.run.task.schema["classes"]) <= set(LABELS)


@each("classify", "tag", "translate", "chat")
def test_prediction_takes_the_training_file_and_reads_none_of_its_answers(case):
    path = save(case.task, ROWS[:2], ".")
    texts = [text for text, _ in ROWS[:2]]
    given = [text.split() for text in texts] if case.task == "tag" else texts
    assert case.run.predictions([path]).columns == case.run.predictions(given).columns


@each("chat")
def test_prediction_answers_the_last_turn_of_a_conversation(case):
    turns = [("user", "the cat"), ("assistant", "007"), ("user", "the cat 100"), ("assistant", "NA")]
    messages = [{"role": role, "content": content} for role, content in turns]
    records = [{"messages": messages}, {"messages": messages[:3]}, {"instruction": "a", "input": "b"}]
    Path("new.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert case.run.predictions([Path("new.jsonl")]).columns["input"] == ["the cat 100", "the cat 100", "a\n\nb"]


@each("classify", one_model=True)
@pytest.mark.parametrize("lines", [["Dull, and far too long", "Lovely, but slow"], ["007 is back"]])
def test_lines_of_prose_are_read_whole(case, lines):
    Path("new.txt").write_text("\n".join(lines))
    assert case.run.predictions([Path("new.txt")]).columns["input"] == lines


@each(*FROM_TEXT, one_model=True)
def test_a_split_folder_is_found_inside_an_archive_and_among_clutter(case):
    Path("archive/data/.ipynb_checkpoints").mkdir(parents=True)
    Path("archive/__MACOSX").mkdir()
    for part, rows in {"train": ROWS, "valid": ROWS[:3], "test": FRENCH}.items():
        path = save(case.task, rows, ".")
        path.rename(f"archive/data/{part}{path.suffix}")
    train, val = case.run.task.reader.read_parts("archive", None, None)
    assert train.fingerprint == case.run.read(case.data).fingerprint
    assert val.fingerprint == case.run.read("archive").fingerprint
    assert val.fingerprint == case.run.read(save(case.task, ROWS[:3], ".")).fingerprint
    assert any(f"test{path.suffix}" in note for note in train.notes.lines())


# Match by name


@each(*HEADERS)
def test_columns_are_matched_by_name(case):
    path = save(case.task, ROWS[:3], ".")
    rows = [HEADERS[case.task], *cells(case.task, ROWS[:3])]
    Path("b.csv").write_text(
        as_csv(*([b, a, "extra" if not n else f"{a} {a} {n}"] for n, (a, b) in enumerate(rows))), "utf-8"
    )
    assert case.run.evaluate("b.csv") == case.run.evaluate(path)
    if case.task != "caption":
        Path("c.csv").write_text(as_csv(*([n or "id", a] for n, (a, _) in enumerate(rows))), "utf-8")
        for name in ("b.csv", "c.csv"):
            assert case.run.predictions([Path(name)]).columns["input"] == [text for text, _ in ROWS[:3]]


@each("classify", "translate", "chat", one_model=True)
@pytest.mark.parametrize("width", [1, 2])
def test_a_missing_column_is_refused_by_name(case, width, cli):
    missing, kept = HEADERS[case.task]
    rows = [(kept, "remark"), *((answer, text) for text, answer in cells(case.task, ROWS))]
    Path("a.csv").write_text(as_csv(*(row[:width] for row in rows)), "utf-8")
    assert missing in cli("predict", case.run.path, "a.csv").error


# All input is used, or counted with a reason


@each(*HEADERS, one_model=True)
def test_a_row_without_its_answer_is_listed_and_many_are_an_error(case, no_figures):
    blank = ("", "") if case.task == "caption" else ("the dog sat down", "")
    run = case.train(save(case.task, [*ROWS[:4], blank, *ROWS[4:]], "."))
    assert sum(map(len, run.parts)) == len(ROWS)
    assert "Skipped 1 " in run.report.read_text("utf-8")
    with pytest.raises(HornbookError, match="only 4 of 13"):
        case.train(save(case.task, ROWS[:4] + [blank] * 9, "."))


@each(*RUNNING, one_model=True)
def test_a_file_that_is_not_text_is_listed(case, cli):
    save(case.task, ROWS, "books")
    Image.new("RGB", (8, 8)).save("books/cover.png")
    assert "Skipped 1 (not text): cover.png" in cli("evaluate", case.run.path, "books").err


@each("tag", one_model=True)
def test_a_word_without_its_tag_is_refused_with_its_line(case):
    Path("a.conll").write_text("the\tNA\ncat\nsat\tNA\n")
    with pytest.raises(HornbookError, match=r"a\.conll, line 2"):
        case.train("a.conll")


@each(*FROM_TEXT)
def test_a_file_gives_a_row_for_each_line_even_if_it_is_blank(case):
    texts = [case.asking(text) for text in ("", "the cat", "", "", "喜欢")]
    Path("new.txt").write_text("".join(f"{text}\n" for text in texts), "utf-8")
    assert case.run.predictions([Path("new.txt")]).columns == case.run.predictions(texts).columns


def as_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


IN_PLACE = {
    "one column.csv": lambda name, texts: as_csv([name], *([text] if text else [] for text in texts)),
    "two columns.csv": lambda name, texts: as_csv(["id", name], *([text and n, text] for n, text in enumerate(texts))),
    "blank lines.tsv": lambda name, texts: f"{name}\tid\n" + "".join(f"{t}\t7\n" if t else "\n" for t in texts),
    "records.jsonl": lambda name, texts: as_lines(*({name: text} if text else {} for text in texts)),
    "records.json": lambda name, texts: json.dumps([{name: text} if text else None for text in texts]),
    "strings.json": lambda name, texts: json.dumps([text or None for text in texts]),
}


@each(*FROM_TEXT, one_model=True)
def test_a_table_gives_an_answer_for_each_row_even_if_it_is_empty(case):
    texts = [case.asking(text) for text in ("", "the cat sat", "", "", "the cat likes 北京", "Total")]
    name = HEADERS.get(case.task, ["text"])[0]
    expected = case.run.predictions(texts).columns
    pl.DataFrame({name: [text or None for text in texts]}).write_excel("a.xlsx")
    for file, content in IN_PLACE.items():
        Path(file).write_text(content(name, texts), "utf-8")
    for file in (*IN_PLACE, "a.xlsx"):
        assert case.run.predictions([Path(file)]).columns == expected, file
    assert case.run.predictions([text or math.nan for text in texts]).columns == expected


# Zero, one and odd sizes


@each()
def test_a_handful_of_words_trains(case):
    rows = [("one two three", "a"), ("two", "b"), ("three one", "a")]
    data = ["one two three"] if case.task in RUNNING else save(case.task, rows, ".")
    assert is_finite(case.train(data).metrics)


@each()
def test_one_example_is_scored(case):
    assert is_finite(case.run.evaluate(save(case.task, ROWS[:1], ".")))


@each(*FROM_TEXT)
def test_no_input_gives_no_prediction_and_no_data_is_refused(case):
    Path("empty.txt").touch()
    assert case.run.predict([]) == case.run.predict(Path("empty.txt")) == []
    for use in (case.train, case.run.evaluate):
        with pytest.raises(HornbookError, match=r"empty\.txt"):
            use("empty.txt")


def test_a_text_too_regular_for_discounts_still_gives_a_distribution():
    run = hornbook.train("ngram", ["abab" * 10], tokens="char", order=3, quiet=True)
    assert np.exp(run.model.next_log_probs(run.task.encoder.tokenizer.encode("ab"))).sum() == pytest.approx(1)
    assert run.generate("a", n=5, temperature=0) == "ababab"


# Any string


@each(*FROM_TEXT)
def test_any_string_gets_a_prediction(case):
    texts = [
        case.asking(text) for text in (" ", "🐈 مرحبا हिन्दी \0\x0b\u2028\ud800\r\n\u200b", "x" * 3000 + " cat" * 700)
    ]
    columns = case.run.predictions(texts, out="out.csv").columns
    assert len(columns["prediction"]) == len(texts)
    assert all(math.isfinite(cell) for cells in columns.values() for cell in cells if isinstance(cell, float))


@each()
def test_unseen_words_and_labels_are_scored(case):
    metrics = case.run.evaluate(save(case.task, [*ROWS[:2], ("🐈 مرحبا zebra", "ß")], "."))
    assert is_finite(metrics)
    assert metrics.get("unknown_rate", 1) > 0 or case.run.settings["tokens"] == "bpe"


@each("language-model", "chat")
def test_any_prompt_generates(case):
    for prompt in ("", "🐈 مرحبا\ud800", "the cat " * 300):
        if case.task == "chat":
            assert len(list(hornbook.chat(case.run, n=3).stream(prompt))) <= 3
        else:
            assert case.run.generate(prompt, n=3, seed=0).startswith(prompt)


@each("classify")
def test_chinese_negation_is_seen_spaced_or_not(case):
    Path("new.txt").write_text("我 不 喜欢\n我 喜欢\n我不喜欢\n我喜欢\n", "utf-8")
    spaced, spaced_plain, joined, joined_plain = case.run.predictions([Path("new.txt")]).columns["probability"]
    assert spaced != spaced_plain and joined != joined_plain


@each("translate", "caption")
def test_bleu_counts_the_characters_of_unspaced_chinese(case, monkeypatch):
    text = "我不喜欢下雨的天气，我喜欢北京的秋天。"
    path = save(case.task, [(text, "对")] * 2, ".")
    ((reference,), _) = case.run.task.encoder.references(case.run.read(path))
    for written, least, most in [(reference, 99.99, 100.01), (reference.replace("秋", "春"), 60, 95)]:
        monkeypatch.setattr(case.run.task, "search", lambda sources, written=written: ([written] * 2, 0))
        assert least < case.run.evaluate(path)["bleu"] < most


# Split first, and work is never lost


@each()
def test_an_edit_of_the_held_out_part_is_seen_and_changes_nothing_that_is_fitted(case, no_figures):
    val = case.run.parts[1]
    held = val.utf8.tobytes().decode() if case.task in RUNNING else str(vars(val)).replace(str(case.data.parent), "")
    numbers = [str(100 + number) for number in range(len(ROWS))][-1 if case.task in RUNNING else 0 :]
    rows = [
        (text.replace("cat", "zqz") if any(n in text and n in held for n in numbers) else text, label)
        for text, label in ROWS
    ]
    edited = save(case.task, rows, ".").read_bytes()
    before = case.data.read_bytes()
    times = case.data.stat()
    assert len(edited) == len(before) and edited != before

    def overwrite(content):
        case.data.chmod(0o644)
        case.data.write_bytes(content)
        os.utime(case.data, ns=(times.st_atime_ns, times.st_mtime_ns))

    overwrite(edited)
    try:
        run = case.train(case.data)
        with pytest.raises(HornbookError, match="has changed"):
            hornbook.evaluate(case.run.path)
    finally:
        overwrite(before)
    assert run.parts[1].fingerprint != val.fingerprint
    assert (run.task.encoder.files(), run.task.schema) == (case.run.task.encoder.files(), case.run.task.schema)
    np.testing.assert_equal(run.task.weights(), case.run.task.weights())


@each("classify", "tag", one_model=True)
def test_a_label_edited_without_changing_the_size_is_used(case, no_figures):
    for label in ("yes", "yep"):
        run = case.train(save(case.task, [(text, label if old == "007" else old) for text, old in ROWS], "."))
        assert label in run.task.schema["classes"]


# Defaults suit a plain laptop


@each()
def test_read_only_data_under_a_chinese_name_is_left_as_it_was(case):
    assert hornbook.evaluate(case.run.path) == pytest.approx(case.run.metrics)
    assert contents(case.data.parent) == case.before


# Users' text stays text


@each()
def test_markup_is_text_in_the_report(case):
    report = case.run.report.read_text("utf-8")
    assert "<script>" not in report
    if case.task in ("classify", "tag"):
        val = case.run.parts[1]
        labels = {tags[0] for tags in val.tags} if case.task == "tag" else set(val.labels)
        assert labels & set(LABELS[2:4])
        assert all(f">{html.escape(label)}</text>" in report for label in labels)
    if case.task in ("translate", "chat"):
        assert "&lt;script&gt; [red] $x$" in report


@each(*FROM_TEXT, one_model=True)
def test_markup_is_text_in_the_terminal_and_no_formula_in_a_spreadsheet(case, cli):
    shown = cli("predict", case.run.path, case.asking(MARKUP)).out
    assert MARKUP.replace(" ", "") in shown.replace(" ", "")
    assert cli("predict", case.run.path, case.asking("=1+1"), "--out", "out.csv").status == 0
    _, row = csv.reader(io.StringIO(Path("out.csv").read_text("utf-8-sig")))
    assert row[0].startswith("'=") and not any(cell.startswith("=") for cell in row)


# Limits


@each()
def test_a_model_larger_than_memory_is_refused(case):
    huge = {name: 1 << 16 for name in ("hidden", "width") if name in case.options}
    if not huge:
        huge = {"cbow": {"dim": 10**7}, "ngram": {"order": 10**7}}.get(case.model, {"ngrams": 10**7})
    with pytest.raises(HornbookError, match=r"too large|must be"):
        case.train(case.data, **huge)
