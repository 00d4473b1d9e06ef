"""What `save_runs.py` trains from, besides the built-in samples: generated data, and stand-ins for published models."""

import json

import numpy as np
import polars as pl
import safetensors.torch
import timm
import torch
from PIL import Image

import hornbook

WHO = ["the cat", "a dog", "the old fox", "my aunt"]
DOES = ["sees", "likes", "follows", "paints"]
COLOURS = ["red", "green", "blue"]


def write_data(folder):
    """These files are kept beside the runs, so the generators may change."""
    folder.mkdir()
    rng = np.random.default_rng(0)
    sentences = [f"{rng.choice(WHO)} {rng.choice(DOES)} {rng.choice(WHO)}" for _ in range(400)]
    (folder / "story.txt").write_text("\n".join(sentences), "utf-8")
    _animals(sentences[:120]).write_csv(folder / "animals.csv")
    _orders(rng).write_csv(folder / "orders.csv")
    _shops(rng).write_csv(folder / "shops.csv")
    _write_stripes(folder / "stripes", rng)
    for name, level in (("dim", 1200), ("bright", 1500)):
        _write_pages(folder / "cells" / name, rng.normal(level, 100, (20, 8, 8)).astype(np.uint16))
    for name, colour in (("trainA", [180, 60, 60]), ("trainB", [60, 60, 180])):
        _write_pages(folder / "domains" / name, (colour + rng.integers(-50, 50, (12, 16, 16, 3))).astype(np.uint8))


def _animals(sentences):
    """Texts with several labels."""
    labels = [[name for name in ("cat", "dog", "fox", "aunt") if name in text] for text in sentences]
    return pl.DataFrame({"text": sentences, "label": [";".join(names) for names in labels]})


def _orders(rng, count=240):
    """A table with a column of each kind. Whether an order is late is no linear function of them."""
    weight, discount, age = rng.uniform(1, 90, (3, count)).round(1)
    is_late = ((weight > 45) ^ (discount > 60)) & (rng.random(count) < 0.9)
    columns = {
        "customer_id": [f"C{number // 3:03d}" for number in range(count)],
        "weight": [f"{value} kg" for value in weight],
        "discount": [f"{value}%" for value in discount],
        "价格": [f"{value / 10:.2f}万" for value in weight + rng.normal(size=count)],
        "age": np.where(rng.random(count) < 0.1, -9999, age),
        "date": (np.datetime64("2023-01-01") + rng.integers(700, size=count)).astype(str),
        "clock": [f"{hour:02d}:30" for hour in rng.integers(24, size=count)],
        "colour": rng.choice(COLOURS, count),
        "tags": [";".join(rng.choice(DOES, 2, replace=False)) for _ in range(count)],
        "remark": [" and ".join(rng.choice(WHO + DOES, 5)) for _ in range(count)],
        "late": np.where(is_late, "yes", "no"),
    }
    return pl.DataFrame(columns)


def _shops(rng, days=150, ahead=2):
    """A panel of two series with covariates. Its last rows give the future."""
    rows = []
    for shop, level in (("north", 100), ("南", 40)):
        for day in range(days + ahead):
            price = round(rng.uniform(3, 6), 1)
            offer = str(rng.choice(["plain", "coupon", "gift"]))
            sales = round(level * (1 + 0.2 * np.sin(2 * np.pi * day / 7) - 0.1 * price) + rng.normal(), 1)
            past = (sales, int(rng.integers(500, 900))) if day < days else (None, None)
            rows.append((str(np.datetime64("2024-01-01") + day), shop, price, offer, *past))
    return pl.DataFrame(rows, ["date", "shop", "price", "offer", "sales", "visits"], orient="row")


def _write_stripes(folder, rng):
    """Pictures with several labels: each has a stripe of some of the colours."""
    folder.mkdir()
    rows = []
    for number in range(35):
        channels = [channel for channel in range(3) if (number % 7 + 1) >> channel & 1]
        pixels = rng.integers(90, size=(12, 12, 3), dtype=np.uint8)
        for channel in channels:
            pixels[rng.integers(12), :, channel] = 255
        Image.fromarray(pixels).save(folder / f"{number}.png")
        rows.append((f"{number}.png", ";".join(COLOURS[channel] for channel in channels)))
    pl.DataFrame(rows, ["path", "label"], orient="row").write_csv(folder / "labels.csv")


def _write_pages(folder, pictures):
    folder.mkdir(parents=True)
    first, *others = map(Image.fromarray, pictures)
    first.save(folder / "pages.tif", save_all=True, append_images=others)


def published_llama(folder):
    hornbook.export("gpt-llama", "hf", folder)


def published_sentence_encoder(folder):
    hornbook.export("bert-pretrain", "hf", folder)
    modules = [{"type": "Transformer", "path": ""}, {"type": "Pooling", "path": "1_Pooling"}, {"type": "Normalize"}]
    _write_json(folder / "modules.json", modules)
    _write_json(folder / "1_Pooling" / "config.json", {"pooling_mode": "mean"})


def published_timm_network(folder):
    """One of timm's smallest, with random weights. Its batch normalisation has seen data, or no signal would pass."""
    torch.manual_seed(0)
    network = timm.create_model("test_efficientnet", num_classes=2)
    with torch.no_grad():
        for _ in range(30):
            network(torch.randn(4, 3, 32, 32))
    preprocessing = {"input_size": [3, 32, 32], "mean": [0.5] * 3, "std": [0.25] * 3}
    config = {"architecture": "test_efficientnet", "num_classes": 2, "pretrained_cfg": preprocessing}
    _write_json(folder / "config.json", config)
    safetensors.torch.save_file(network.state_dict(), folder / "model.safetensors")


def _write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), "utf-8")


PUBLISHED = {
    "published/llama": published_llama,
    "published/encoder": published_sentence_encoder,
    "published/timm": published_timm_network,
}
