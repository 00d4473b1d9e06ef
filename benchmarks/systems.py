"""Every trainable system on real data, beside its baseline. Usage: python benchmarks/systems.py [RACE...]

HORNBOOK_BENCHMARK_MODELS names some models, with commas, in place of all. HORNBOOK_BENCHMARK_JOBS says how many run at
once: give each a core, and set OMP_NUM_THREADS=1. `generative.py` has cyclegan, and `games.py` the players.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from images import RESNET_18
from race import DATA, main, train

TABLES = DATA / "tables"
TEXT = DATA / "text"
VISION = DATA / "vision"
FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
HOUSES = [TABLES / "california-housing/housing.csv", "--target", "median_house_value"]
TITANIC = [TABLES / "titanic/train.csv", "--target", "Survived"]
PENGUINS = [TABLES / "penguins/penguins.csv", "--target", "species"]
SUNSPOTS = [TABLES / "monthly-sunspots/monthly-sunspots.csv", "--target", "Sunspots", "--set", "horizon=12"]
RULES = Path(__file__).parent / "rules"
SHAKESPEARE = TEXT / "shakespeare/input.txt"
PRETRAINED = ["--weights", RESNET_18]
SHORT = ["--time", "25s"]
LONG = ["--time", "45s"]

# Each row has the models, the name of the data, the metric, and the rest of the command.
CLASSICAL = [
    ("linear ridge lasso boosting", "California housing", "r2", HOUSES),
    ("logistic perceptron svm knn naive-bayes", "Titanic", "accuracy", TITANIC),
    ("self-training", "Penguins, 15 labels", "accuracy", [*PENGUINS, "--set", "labels=15"]),
    ("label-model", "Titanic, by rules", "accuracy", [*TITANIC, "--set", f"rules={RULES / 'titanic.txt'}"]),
    ("kmeans", "Penguins", "ari", PENGUINS),
    ("pca", "Penguins", "r2", PENGUINS),
    ("gaussian", "Penguins", "loss", PENGUINS),
    ("ar", "Sunspots", "rmse", SUNSPOTS),
    ("ngram", "Shakespeare, words", "perplexity", [SHAKESPEARE]),
    ("bow", "waimai", "accuracy", [TEXT / "waimai"]),
    ("skipgram cbow", "Penn Treebank", "accuracy", [TEXT / "ptb", "--epochs", 5]),
]
NETWORKS = [
    ("mlp", "California housing", "r2", [*HOUSES, *SHORT]),
    ("rnn lstm gpt", "Shakespeare", "perplexity", [SHAKESPEARE, "--tokens", "char", *SHORT]),
    ("bert", "Shakespeare, masked", "accuracy", [SHAKESPEARE, *SHORT]),
    ("rlhf", "`preferences`", "accuracy", [TEXT / "preferences", *SHORT]),
    ("seq2seq transformer", "Multi30k", "bleu", [TEXT / "multi30k", "--target", "en", *LONG]),
    ("captioner", "Flickr8k, pretrained", "bleu", [VISION / "flickr8k", *PRETRAINED, *LONG]),
    ("alexnet vgg resnet squeezenet mobilenet shufflenet", "Fashion-MNIST", "accuracy", [FASHION, *SHORT]),
    ("yolo yolov2 ssd", "BCCD", "map50", [VISION / "bccd", *SHORT]),
    ("rcnn sppnet fast-rcnn faster-rcnn", "BCCD", "map50", [VISION / "bccd", *LONG]),
    ("mask-rcnn", "Nuclei", "mask_map50", [VISION / "nuclei", *LONG]),
    ("fcn segnet pspnet", "CamVid", "miou", [VISION / "camvid", *SHORT]),
    ("face", "ORL", "auc", [VISION / "orl_faces", "--set", "detector=none", *SHORT]),
    ("face-align", "MTFL", "landmark_error", [VISION / "mtfl_landmarks", *SHORT]),
    ("cpm openpose ppn", "LSP, pretrained", "pck", [VISION / "lspet_pose", *PRETRAINED, *LONG]),
    ("vae gan dcgan cgan vae-gan bigan", "Fashion-MNIST", "frechet_distance", [FASHION, *SHORT]),
    ("cogan", "horse2zebra", "frechet_distance", [VISION / "horse2zebra", "--set", "image_size=32", *SHORT]),
    ("text-gan", "Flickr8k", "frechet_distance", [VISION / "flickr8k", "--set", "image_size=32", *SHORT]),
]


def _row(model, name, metric, arguments):
    result = train(model, *arguments)
    scores = {"score": result.output["metrics"][metric], "baseline": result.output["baseline"][metric]}
    return {"model": f"`{model}`", "data": name, "metric": f"`{metric}`", **scores, "s": result.seconds}


def _rows(table):
    wanted = os.environ.get("HORNBOOK_BENCHMARK_MODELS")
    jobs = [(model, *rest) for models, *rest in table for model in models.split()]
    jobs = [job for job in jobs if not wanted or job[0] in wanted.split(",")]
    with ThreadPoolExecutor(int(os.environ.get("HORNBOOK_BENCHMARK_JOBS", 1))) as pool:
        yield from pool.map(lambda job: _row(*job), jobs)


def classical():
    """The systems that need no network, on the validation set"""
    return _rows(CLASSICAL)


def networks():
    """The networks, on the validation set"""
    return _rows(NETWORKS)


if __name__ == "__main__":
    main(classical, networks)
