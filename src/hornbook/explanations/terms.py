"""The textbook's terms that have no lesson of their own."""

from dataclasses import dataclass

from hornbook.i18n import tr_noop


@dataclass(frozen=True)
class Term:
    """One term.

    Attributes:
        name: Its English name, with hyphens for spaces.
        aliases: Other names by which it is found. The first is its Chinese name.
        lesson: The nearest concept of `hornbook show`.
        systems: Some systems that use it.
        definition: What it is, marked with `tr_noop`.
    """

    name: str
    aliases: tuple[str, ...]
    lesson: str
    systems: tuple[str, ...]
    definition: str


TERMS = (
    Term(
        "dropout",
        ("随机失活", "暂退法", "丢弃法"),
        "overfitting",
        ("alexnet", "vgg", "mlp"),
        tr_noop(
            "Dropout sets a random share of a layer's outputs to zero at each training step, so no unit can rely on "
            "another. All the units are used for prediction."
        ),
    ),
    Term(
        "data-augmentation",
        ("数据增强", "数据增广", "augmentation"),
        "overfitting",
        ("alexnet", "vgg", "resnet"),
        tr_noop(
            "Data augmentation makes more training examples by changes that keep the label, such as shifting or "
            "flipping an image."
        ),
    ),
    Term(
        "early-stopping",
        ("提前停止", "早停"),
        "overfitting",
        ("mlp",),
        tr_noop(
            "Early stopping ends training when the validation error stops falling, and keeps the weights that did best."
        ),
    ),
    Term(
        "underfitting",
        ("欠拟合",),
        "overfitting",
        ("linear", "knn"),
        tr_noop("A model underfits when it is too simple, or trained too little, to fit even its training set."),
    ),
    Term(
        "batch-normalisation",
        ("批量归一化", "批归一化", "批标准化", "batch-normalization", "batch-norm"),
        "residual",
        ("resnet", "mobilenet", "dcgan"),
        tr_noop(
            "Batch normalisation gives each channel a mean of 0 and a variance of 1 over the mini-batch, and then a "
            "learnt scale and shift. Deep networks train faster with it."
        ),
    ),
    Term(
        "layer-normalisation",
        ("层归一化", "layer-normalization", "layer-norm"),
        "attention",
        ("transformer", "bert", "gpt"),
        tr_noop(
            "Layer normalisation gives each token's vector a mean of 0 and a variance of 1, and then a learnt scale "
            "and shift. It does not depend on the batch."
        ),
    ),
    Term(
        "softmax",
        ("归一化指数函数", "softmax函数", "logits"),
        "attention",
        ("logistic", "transformer", "gpt"),
        tr_noop(
            "The softmax turns scores, called logits, into probabilities. It takes the exponential of each, and "
            "divides by their sum."
        ),
    ),
    Term(
        "sigmoid",
        ("S型函数", "sigmoid函数"),
        "activations",
        ("logistic", "lstm"),
        tr_noop(
            "The sigmoid, 1 / (1 + exp(-x)), squeezes any number to between 0 and 1. Its derivative is at most 1/4."
        ),
    ),
    Term(
        "relu",
        ("线性整流函数", "修正线性单元"),
        "activations",
        ("alexnet", "resnet", "mlp"),
        tr_noop(
            "ReLU is max(0, x). Its derivative is 1 for every positive input, so it does not shrink the gradient there."
        ),
    ),
    Term(
        "loss-function",
        ("损失函数", "代价函数", "loss"),
        "gradient-descent",
        ("linear", "logistic", "svm"),
        tr_noop(
            "A loss function says with one number how wrong a prediction is, and training makes it small. Regression "
            "often uses the squared error, and classification the cross-entropy."
        ),
    ),
    Term(
        "momentum",
        ("动量", "动量法"),
        "optimizers",
        ("mlp", "resnet"),
        tr_noop(
            "Momentum steps along a running mean of the past gradients. It damps zigzags, and gathers speed where the "
            "gradients agree."
        ),
    ),
    Term(
        "mini-batch",
        ("小批量", "轮次", "batch", "batch-size", "epoch"),
        "optimizers",
        ("mlp", "resnet", "gpt"),
        tr_noop(
            "A mini-batch is the few examples from which one step's gradient is computed. An epoch is one pass through "
            "the whole training set."
        ),
    ),
    Term(
        "hyperparameter",
        ("超参数",),
        "cross-validation",
        ("ridge", "knn", "svm"),
        tr_noop(
            "A hyperparameter is a setting that training does not learn, such as the learning rate. It is chosen by "
            "the score on a validation set."
        ),
    ),
    Term(
        "validation-set",
        ("验证集", "训练集", "测试集", "training-set", "test-set"),
        "cross-validation",
        ("ridge", "knn", "mlp"),
        tr_noop(
            "The training set fits the weights, and the validation set chooses among models. The test set is used once "
            "at the end, to estimate the error on new data."
        ),
    ),
    Term(
        "supervised-learning",
        ("监督学习", "有监督学习", "分类", "回归", "classification", "regression"),
        "least-squares",
        ("linear", "logistic", "svm", "mlp"),
        tr_noop(
            "Supervised learning learns from examples that come with their answers. It is classification if the answer "
            "is a class, and regression if it is a number."
        ),
    ),
    Term(
        "unsupervised-learning",
        ("无监督学习", "非监督学习"),
        "kmeans",
        ("kmeans", "pca", "gaussian", "vae"),
        tr_noop(
            "Unsupervised learning finds structure in examples that have no labels, such as clusters, main directions "
            "or a density."
        ),
    ),
    Term(
        "cnn",
        ("卷积神经网络", "卷积网络", "特征图", "convolutional-neural-network", "feature-map"),
        "convolution",
        ("alexnet", "vgg", "resnet", "mobilenet"),
        tr_noop(
            "A convolutional neural network stacks convolutions, activations and pooling. Each layer's output is a "
            "feature map. Early layers find edges, and later ones find parts and objects."
        ),
    ),
    Term(
        "object-detection",
        ("目标检测", "物体检测", "边界框", "bounding-box"),
        "iou",
        ("rcnn", "faster-rcnn", "yolo", "ssd"),
        tr_noop(
            "Object detection gives a class and a bounding box for each object in an image. A two-stage detector "
            "proposes regions first, and a one-stage detector does not."
        ),
    ),
    Term(
        "semantic-segmentation",
        ("语义分割", "图像分割", "segmentation"),
        "pixel-losses",
        ("fcn", "segnet", "pspnet"),
        tr_noop("Semantic segmentation gives a class to every pixel. It does not tell two objects of one class apart."),
    ),
    Term(
        "mode-collapse",
        ("模式崩溃", "模式坍塌"),
        "gan-game",
        ("gan", "dcgan"),
        tr_noop("In mode collapse a generator makes only a few kinds of example, and leaves out the rest of the data."),
    ),
    Term(
        "token",
        ("词元", "词表", "分词", "vocabulary", "tokenization"),
        "ngram",
        ("ngram", "bert", "gpt"),
        tr_noop(
            "A token is the unit in which a model reads text: a character, a word or a piece of a word. The vocabulary "
            "is the list of all its tokens."
        ),
    ),
    Term(
        "encoder-decoder",
        ("编码器-解码器", "编码器", "解码器", "encoder", "decoder"),
        "rnn",
        ("seq2seq", "transformer", "captioner", "vae", "segnet"),
        tr_noop(
            "An encoder turns the input into vectors that describe it. A decoder makes the output from those vectors."
        ),
    ),
    Term(
        "heuristic",
        ("启发式函数", "启发式搜索", "A*搜索", "heuristic-search", "a-star"),
        "planning",
        ("strips", "logic-theorist"),
        tr_noop(
            "A heuristic estimates how far a state is from the goal. A* explores first the state with the least cost "
            "so far plus estimate. If the estimate is never too high, it can find a cheapest path."
        ),
    ),
)
