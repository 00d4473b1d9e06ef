"""tests/slow/test_serving_every_task.py takes every saved run through `check_served`."""

import _thread
import asyncio
import base64
import io
import json
import re
import subprocess
import sys
import threading
import urllib.request
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import openai
import pytest
from fastapi.testclient import TestClient
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image

import hornbook
from hornbook.verbs.run_inputs import Kind, example_of, input_kind, inputs_from
from hornbook.verbs.serve_app import application
from hornbook.verbs.serve_batches import Predictor

SAVED = Path(__file__).with_name("format-1")
HELLO = [{"role": "user", "content": "the cat"}]


@contextmanager
def client_of(run):
    with application(hornbook.load(run)) as app, TestClient(app) as client:
        yield client


@contextmanager
def server_of(*arguments):
    command = [sys.executable, "-m", "hornbook", "serve", *arguments, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.terminate()


_watchers = []


def _hear(event, arguments):
    if _watchers and event in ("open", "os.listdir", "os.scandir") and isinstance(arguments[0], str | Path):
        _watchers[0].append(Path(arguments[0]))


sys.addaudithook(_hear)


@contextmanager
def watching_files():
    _watchers.append([])
    try:
        yield _watchers[0]
    finally:
        _watchers.clear()


def files_for(run):
    """Files that the run predicts on, and inputs of JSON that say the same."""
    kind = input_kind(run)
    if kind is Kind.PICTURE:
        for name, blocks in zip(
            ("猫.png", "b.png"), np.random.default_rng(0).integers(256, size=(2, 4, 4, 3)), strict=True
        ):
            Image.fromarray(blocks.astype(np.uint8)).resize((53, 37)).save(name)
        encoded = [base64.b64encode(Path(name).read_bytes()).decode() for name in ("猫.png", "b.png")]
        return ["猫.png", "b.png"], [f"data:image/png;base64,{text}" for text in encoded]
    if kind is Kind.SERIES:
        values = [{"time": f"2024-03-01T{hour:02}:00:00", "demand": 70 + hour % 7} for hour in range(24)]
    else:
        values = [example_of(run)] * 2 if kind is not Kind.POSITION else ["B2", "A1"]
    name = "inputs.json" if isinstance(values[0], dict) else "inputs.txt"
    Path(name).write_text(json.dumps(values) if name == "inputs.json" else "\n".join(values))
    return [name], values


def assert_same(actual, expected):
    if isinstance(expected, dict):
        assert list(actual) == list(expected)
        actual, expected = list(actual.values()), list(expected.values())
    if isinstance(expected, list):
        for one, other in zip(actual, expected, strict=True):
            assert_same(one, other)
    elif str(expected).startswith("a picture:"):
        assert Image.open(io.BytesIO(base64.b64decode(actual.removeprefix("data:image/png;base64,")))).format == "PNG"
    else:
        assert actual == (pytest.approx(expected, rel=1e-4, abs=1e-4) if isinstance(expected, float) else expected)


def check_served(folder, cli):
    """Files and JSON give the rows of `hornbook predict`, alone and in a batch. No string opens a file."""
    run = hornbook.load(folder)
    names, values = files_for(run)
    expected = cli("predict", folder, *names, "--json").json["predictions"]
    with client_of(run) as client:
        uploaded = client.post("/predict", files=[("files", (name, Path(name).read_bytes())) for name in names])
        assert_same(uploaded.json()["predictions"], expected)
        sent = client.post("/predict", json={"inputs": values}).json()["predictions"]
        assert_same([row["prediction"] for row in sent], [row["prediction"] for row in expected])

        Path("secret.csv").write_text(f"text,path\nhidden,{names[0]}\n")
        strings = [*names, "secret.csv", str(Path("secret.csv").absolute()), ".", "iris", "owner/model"]
        shapes = [shape for text in strings for shape in (text, [text], {"text": text}, [{"path": text}], [[text]])]
        with watching_files() as opened:
            statuses = {client.post("/predict", json={"inputs": [shape]}).status_code for shape in shapes}
            client.post("/predict", files={"file": ("list.csv", f"path\n{Path(names[0]).absolute()}\n")})
        assert not [path for path in opened if path.absolute().is_relative_to(Path.cwd())]
        assert statuses <= {200, 400}


@pytest.mark.parametrize("name", ["logistic", "bow", "ar", "resnet", "alphago-zero"])
def test_a_served_run_answers_as_predict_does_and_reads_no_file(name, cli):
    check_served(SAVED / name, cli)


@pytest.fixture(scope="module")
def table_run(tmp_path_factory, blank_reports):
    rng = np.random.default_rng(0)
    rows = [
        {"id": f"r{n}", "x": n % 17 / 4, "kind": "a1b"[n % 3], "day": f"2024-0{1 + n % 9}-1{n % 7}", "y": rng.normal()}
        for n in range(60)
    ]
    return hornbook.train("linear", rows, target="y", out=tmp_path_factory.mktemp("run"), quiet=True)


NUMBERS = st.sampled_from(
    [1, 2.5, 1e-7, "3", "1.500", None, float("nan"), "1,5", "1,500", "twelve", True, float("inf")]
)
ROWS = st.fixed_dictionaries(
    {
        "id": st.sampled_from(["007", 7, 7.5, 1e-7, None, 2**60]),
        "x": NUMBERS,
        "kind": st.sampled_from(["a", 1, 1.0, "", None, True, "new"]),
        "day": st.sampled_from(["2024-03-04", "2024-03-04 05:06:07", "2024-13-04", "03/04/2024", "13/04/2024", None]),
    }
)
ROW = {"id": 1, "x": 1, "kind": "a", "day": "2024-03-04"}


@settings(max_examples=8)
@given(st.lists(ROWS, min_size=6, max_size=12))
@example([ROW] * 60 + [ROW | {"x": "twelve"}, ROW | {"x": "1,5"}, ROW | {"x": "1.500", "kind": 1}, ROW | {"id": 0.5}])
def test_a_row_gets_the_same_answer_whatever_shares_its_batch(table_run, rows):
    predictor = Predictor(table_run, Kind.ROW)
    together = [[row] for row in rows if predictor.key([row]) is not None]
    assert predictor.key([ROW]) is not None
    for request, answer in zip(together[-12:], predictor.answer([[ROW], *together])[1:][-12:], strict=True):
        assert_same(answer.rows, predictor.answer([request])[0].rows)


def test_the_example_of_a_category_is_no_mark_of_a_missing_value(blank_reports):
    rows = [{"sex": ("NA", "female", "male")[n % 3], "x": n % 7, "y": n / 3} for n in range(30)]
    assert example_of(hornbook.train("linear", rows, target="y", quiet=True))["sex"] == "female"


def test_texts_and_pictures_in_one_batch_keep_their_own_rows():
    for name in ("bow", "resnet"):
        run = hornbook.load(SAVED / name)
        predictor = Predictor(run, input_kind(run))
        one, other = files_for(run)[1] if name == "resnet" else ["dull", "a fine film"]
        requests = [inputs_from(values, predictor.kind) for values in ([one], [other, one], [other])]
        assert len({predictor.key(request) for request in requests} - {None}) == 1
        for request, answer in zip(requests, predictor.answer(requests), strict=True):
            assert_same(answer.rows, predictor.answer([request])[0].rows)


def test_bad_requests_get_one_plain_message(table_run):
    with client_of(table_run) as client:
        for body, cause in [
            (b"{", "Invalid JSON"),
            (b"[" * 100_000, "Invalid JSON"),
            (b'{"inputs": ["\\ud800"]}', "Invalid JSON"),
            (b'{"input": []}', "Send JSON such as"),
            (b'{"inputs": [{"x": {"y": 1}}]}', "inputs.0"),
            (json.dumps({"inputs": [ROW] * 1001}), "at most 1,000"),
            (json.dumps({"inputs": ["x" * 100_001]}), "at most 100,000"),
            (json.dumps({"inputs": [{"x": 1}]}), "no column 'kind'"),
            (json.dumps({"inputs": [ROW | {"x": "twelve"}]}), "not a number"),
        ]:
            refusal = client.post("/predict", content=body)
            assert refusal.status_code == 400
            assert cause in refusal.json()["error"]
        refusal = client.post("/predict", files={"file": ("../表.csv", "x,z\n1,2\n")})
        assert refusal.json()["error"].startswith("../表.csv has no column")
        noted = client.post("/predict", files={"file": ("a.csv", "x,kind,day\n1,new,2024-01-01\n")})
        assert "did not see" in noted.headers["Hornbook-Notes"]
        assert client.post("/predict", json={"inputs": []}).json() == {"predictions": []}
        assert client.get("/health").json()["status"] == "ok"

        assert not re.findall("https?://|[\"']//", client.get("/docs").text)
        paths = client.get("/openapi.json").json()["paths"]
        assert list(paths) == ["/predict", "/health"]
        shown = paths["/predict"]["post"]["requestBody"]["content"]["application/json"]["example"]
        assert client.post("/predict", json=shown).status_code == 200


def test_a_language_model_answers_the_openai_client_behind_its_token():
    run = hornbook.load(SAVED / "ngram")
    expected = run.generate("the cat", n=40, seed=3).removeprefix("the cat")
    with server_of(SAVED / "ngram", "--host", "127.0.0.1") as ready:
        assert ready["url"].endswith(f"/?token={ready['token']}")
        address = ready["url"].partition("?")[0] + "v1"
        with pytest.raises(openai.AuthenticationError):
            openai.OpenAI(base_url=address, api_key="wrong").models.list()
        client = openai.OpenAI(base_url=address, api_key=ready["token"])
        assert [model.id for model in client.models.list()] == ["ngram"]

        def create(**options):
            return client.chat.completions.create(
                **{"model": "", "messages": HELLO, "max_tokens": 40, "seed": 3} | options
            )

        whole = create()
        assert (whole.choices[0].message.content, whole.choices[0].finish_reason) == (expected, "length")
        *chunks, last = create(stream=True, stream_options={"include_usage": True})
        assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == expected
        assert len(chunks) > 30
        assert (last.usage.completion_tokens, last.usage) == (40, whole.usage)

        stop = expected[20:26]
        cut = list(create(stream=True, stop=[stop, expected[2:5] + "never"]))
        assert "".join(chunk.choices[0].delta.content or "" for chunk in cut) == expected.partition(stop)[0]
        assert cut[-1].choices[0].finish_reason == "stop"
        picture = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "a.png"}}]}]
        for refused in ({"n": 2}, {"max_tokens": 10**6}, {"top_p": 7}, {"messages": []}, {"messages": picture}):
            with pytest.raises(openai.BadRequestError):
                create(stream=True, **refused)


@pytest.mark.parametrize("name", ["gpt-chat", "seq2seq-chat"])
def test_a_chatbot_replies_as_chat_does(name):
    run = hornbook.load(SAVED / name)
    options = {"temperature": 0} if name == "gpt-chat" else {}
    conversation = hornbook.chat(run, n=12, **options)
    earlier = {"role": "assistant", "content": conversation.respond("the cat")}
    messages = [*HELLO, earlier, {"role": "user", "content": [{"type": "text", "text": "Why?"}]}]
    with client_of(run) as client:
        reply = client.post("/v1/chat/completions", json={"messages": messages, "max_tokens": 12} | options).json()
    assert reply["choices"][0]["message"]["content"] == conversation.respond("Why?")


def test_a_run_is_served_from_a_notebook_until_its_kernel_is_interrupted():
    answers = []

    def ask(url):
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/health") as response:
                answers.append(json.load(response)["model"])
        finally:
            _thread.interrupt_main()

    async def cell():
        hornbook.serve(SAVED / "knn", port=0, on_ready=lambda url: threading.Thread(target=ask, args=[url]).start())

    with closing(asyncio.new_event_loop()) as loop, pytest.raises(KeyboardInterrupt):
        loop.run_until_complete(cell())
    assert answers == ["knn"]


def test_a_game_and_a_run_each_refuse_the_options_of_the_other(cli):
    assert "no --host or --port" in cli("serve", "go", "--port", 1).error
    assert "takes only" in cli("serve", "go", "--json").error
    assert "for a game" in cli("serve", SAVED / "knn", "--komi", 1).error
    assert "does not predict" in cli("serve", SAVED / "dcgan").error
    assert "no such run" in cli("serve", "logistic-1").error
    assert "no protocol" in cli("serve", "gomoku").error
    Path("go").mkdir()
    answers = []
    hornbook.serve("go", "random", lines=["1 name"], send=answers.append)
    hornbook.serve(game="go", player="random", lines=["1 name"], send=answers.append)
    assert [answer[:2] for answer in answers] == ["=1", "=1"]
