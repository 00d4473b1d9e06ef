"""BERT and GPT-2 on their published weights. Usage: python benchmarks/pretrained.py [RACE...] [--fresh]"""

import itertools
import json
import operator
import random

from race import DATA, RESULTS, hornbook, main, peer, train

BERT, CHINESE_BERT, GPT2 = "google-bert/bert-base-uncased", "google-bert/bert-base-chinese", "openai-community/gpt2"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
E5 = "intfloat/e5-small-v2"
TEXT = DATA / "text"
SST2 = {part: TEXT / "sst2" / f"stsa.binary.{part}" for part in ("train", "dev", "test")}
BOOK = TEXT / "time-machine" / "input.txt"
PROMPT = "The history of artificial intelligence begins"


def logits():
    """the largest difference from transformers' logits, on 64 tokens of a book"""
    import torch
    import transformers

    from hornbook import load

    for name in (GPT2, "distilbert/distilgpt2", SMOL, BERT, CHINESE_BERT):
        text = (TEXT / "hongloumeng" / "input.txt" if name == CHINESE_BERT else BOOK).read_text()[5000:6000]
        ids = transformers.AutoTokenizer.from_pretrained(name)(text, return_tensors="pt").input_ids[:, :64]
        with torch.inference_mode():
            ours = load(name, device="cpu").model(ids)
            is_bert = name in (BERT, CHINESE_BERT)
            auto = transformers.AutoModelForPreTraining if is_bert else transformers.AutoModelForCausalLM
            theirs = auto.from_pretrained(name, dtype=torch.float32)(ids)
        pairs = [(ours[0], theirs[0][0, 1:]), (ours[1], theirs[1])] if is_bert else [(ours, theirs[0])]
        yield {"model": name, "difference": max((one - other).abs().max().item() for one, other in pairs)}


def embeddings():
    """the largest difference from the mean of transformers' last layer, normalised where the encoder's card says so"""
    import torch
    import transformers

    from hornbook import load
    from hornbook.tasks.text.embedding import Embedder

    texts = ["It's NOT bad, café…", "送餐太慢了，差评！", "", BOOK.read_text()[5000:8000]]
    for name, window, is_normalised in ((MINILM, 256, True), (E5, 512, True), (MULTILINGUAL, 128, False)):
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        model = transformers.AutoModel.from_pretrained(name)
        with torch.inference_mode():
            inputs = [tokenizer(text, truncation=True, max_length=window, return_tensors="pt") for text in texts]
            theirs = torch.cat([model(**each).last_hidden_state.mean(1) for each in inputs])
        theirs = torch.nn.functional.normalize(theirs) if is_normalised else theirs
        ours = Embedder(load(name, device="cpu").task)(texts)
        yield {"model": name, "difference": float(abs(ours - theirs.numpy()).max())}


def encoders():
    """a linear head on a frozen sentence encoder, beside bow, from 1,000 training texts"""
    waimai = TEXT / "waimai"
    RESULTS.mkdir(exist_ok=True)
    for name, source, header, val, models in (
        ("sst2-1000.txt", SST2["train"], 0, SST2["dev"], (MINILM, E5)),
        ("waimai-1000.csv", waimai / "train.csv", 1, waimai / "val.csv", (MULTILINGUAL,)),
    ):
        lines = source.read_text().splitlines(keepends=True)
        path = RESULTS / name
        path.write_text("".join(lines[:header] + random.Random(0).sample(lines[header:], 1000)))
        for model, *weights in [("bow",), *(("bert", "--weights", each) for each in models)]:
            result = train(model, path, "--val", val, "--set", "split=random", *weights)
            accuracy = result.output["metrics"]["accuracy"]
            yield {"data": name, "model": [model, *weights][-1], "accuracy": accuracy, "seconds": result.seconds}


def generation():
    """128 greedy tokens from GPT-2: tokens a second once loaded, and seconds of the whole command"""
    command = ("generate", GPT2, "--prompt", PROMPT, "--temperature", 0, "-n", 128)
    for bits, options, peers in (
        (16, [], [("hf_generate.py", "float32"), ("hf_generate.py", "bf16"), ("llama_cpp.py", "F16")]),
        (8, ["--precision", "int8"], [("llama_cpp.py", "Q8_0")]),
    ):
        ours = max((hornbook(*command, *options) for _ in range(3)), key=lambda run: run.output["tokens_per_second"])
        for script, precision in peers:
            theirs = peer(script, PROMPT, precision)
            speeds = [result.output["tokens_per_second"] for result in (theirs, ours)]
            yield {
                "peer": f"{script} in {precision}",
                "our bits": bits,
                "peer tokens/s": speeds[0],
                "ours": speeds[1],
                "ratio": speeds[1] / speeds[0],
                "peer s": theirs.output.get("seconds", theirs.seconds),
                "our s": ours.seconds,
                "same text": ours.output["text"] == theirs.output["text"],
            }


def generation_perplexity():
    """GPT-2's perplexity on 512 tokens of a book, token by token as it generates"""
    import numpy as np
    from scipy.special import log_softmax

    from hornbook import load

    for precision in ("fp32", None, "int8"):
        task = load(GPT2, precision=precision).task
        tokenizer = task.encoder.tokenizer
        ids = tokenizer.encode(BOOK.read_text()[5000:9000])[:512]
        if precision == "fp32":
            scores = task.log_probs(ids, np.array([0]))
        else:
            next_logits = task.new_decoder()
            pairs = itertools.pairwise([tokenizer.end, *ids])
            scores = [log_softmax(next_logits([last]))[token] for last, token in pairs]
        yield {"weights": precision or "int16", "perplexity": f"{np.exp(-np.mean(scores)):.3f}"}


def drafting():
    """how often a trigram model of the rest of a book guesses GPT-2's likeliest token, in 512 tokens of that book"""
    import torch

    from hornbook import load
    from hornbook.models import NGram

    run = load(GPT2, device="cpu")
    tokenizer = run.task.encoder.tokenizer
    book = tokenizer.encode(" ".join(BOOK.read_text().split())).tolist()
    ngram = NGram(len(tokenizer), order=3, end=tokenizer.end).fit([*book[:-5000], tokenizer.end])
    ids = book[-5000:][:512]
    with torch.inference_mode():
        likeliest = run.model(torch.tensor([ids]))[0].argmax(1).tolist()
    drafts = [ngram.next_log_probs(ids[: number + 1]).argmax() for number in range(len(ids))]
    yield {"accepted": sum(map(operator.eq, drafts, likeliest)) / len(ids)}


def trainer():
    """one epoch of BERT on 1,000 sentences of SST-2 against transformers' Trainer, scored on its dev part"""
    path = RESULTS / "sst2-1000.txt"
    RESULTS.mkdir(exist_ok=True)
    path.write_text("".join(random.Random(0).sample(SST2["train"].read_text().splitlines(keepends=True), 1000)))
    ours = train("bert", path, "--val", SST2["dev"], "--set", "split=random", "--weights", BERT, "--epochs", 1)
    for options in ([], ["bf16"]):
        theirs = peer("hf_trainer.py", path, SST2["dev"], *options)
        yield {
            "peer in": "bf16" if options else "float32",
            "peer accuracy": theirs.output["accuracy"],
            "peer s": theirs.seconds,
            "our accuracy": ours.output["metrics"]["accuracy"],
            "our s": ours.seconds,
            "ratio": theirs.seconds / ours.seconds,
        }


def _quality(*arguments, test=None):
    ours = train(*arguments)
    scores = {f"val {name}": score for name, score in ours.output["metrics"].items()}
    if test:
        scores["test accuracy"] = hornbook("evaluate", ours.output["run"], test).output["metrics"]["accuracy"]
    return {"run": ours.output["run"], "s": ours.seconds, "peak MB": ours.megabytes, **scores}


def sst2():
    """BERT on all of SST-2"""
    yield _quality("bert", SST2["train"], "--val", SST2["dev"], "--weights", BERT, "--time", "5m", test=SST2["test"])


def sst2_gpt():
    """GPT-2 on a quarter of an epoch of SST-2"""
    yield _quality("gpt", SST2["train"], "--val", SST2["dev"], "--weights", GPT2, "--epochs", 0.25)


def waimai():
    """the Chinese BERT on a fifth of an epoch of food reviews"""
    yield _quality("bert", TEXT / "waimai", "--weights", CHINESE_BERT, "--epochs", 0.2)


def tagging():
    """BERT on a quarter of an epoch of the English Web Treebank"""
    yield _quality("bert", TEXT / "ud-english-ewt", "--weights", BERT, "--epochs", 0.25)


def instructions():
    """GPT-2 tuned on short instructions, with a fifth held out"""
    yield _quality("gpt", TEXT / "short-instructions" / "instruction-data.json", "--weights", GPT2)


def lora():
    """SmolLM2 with LoRA for six steps, on 48 short instructions"""
    records = json.loads((TEXT / "short-instructions" / "instruction-data.json").read_text())
    data, val = (RESULTS / f"instructions-{part}.json" for part in ("train", "val"))
    RESULTS.mkdir(exist_ok=True)
    data.write_text(json.dumps(records[:48]))
    val.write_text(json.dumps(records[-12:]))
    yield _quality("gpt", data, "--val", val, "--weights", SMOL, "--set", "lora=8", "--epochs", 1)


def pretraining():
    """BERT from nothing on Shakespeare"""
    yield _quality("bert", TEXT / "shakespeare" / "input.txt", "--size", "tiny", "--steps", 1500)


if __name__ == "__main__":
    main(
        logits,
        embeddings,
        encoders,
        generation,
        generation_perplexity,
        drafting,
        trainer,
        sst2,
        sst2_gpt,
        waimai,
        tagging,
        instructions,
        lora,
        pretraining,
    )
