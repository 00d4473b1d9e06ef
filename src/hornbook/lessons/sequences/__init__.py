"""The chapter on sequence models."""

from hornbook.i18n import tr_noop
from hornbook.lessons.concept import Concept

TITLE = tr_noop("Sequence models")

CONCEPTS: tuple[Concept, ...] = (
    Concept(
        "word-vectors",
        tr_noop("Word vectors"),
        tr_noop("One-hot vectors, the bag of words, and one update of CBOW and of skip-gram."),
        (
            "词向量",
            "独热",
            "词袋",
            "负采样",
            "独热编码",
            "词嵌入",
            "word2vec",
            "embedding",
            "one-hot",
            "bag-of-words",
            "cbow",
            "skip-gram",
            "negative-sampling",
        ),
    ),
    Concept(
        "ngram",
        tr_noop("The n-gram model"),
        tr_noop("The counts, a sentence's probability, its perplexity, and smoothing."),
        ("n元语法", "马尔可夫假设", "困惑度", "语言模型", "bigram", "trigram", "markov-assumption", "perplexity"),
    ),
    Concept(
        "rnn",
        tr_noop("Recurrent neural networks"),
        tr_noop("The state unrolled in time, deep and bidirectional networks, and the four shapes of task."),
        ("循环神经网络", "双向循环神经网络", "隐状态", "recurrent-neural-network", "bidirectional-rnn", "hidden-state"),
    ),
    Concept(
        "lstm-gates",
        tr_noop("The gates of an LSTM"),
        tr_noop("The gates and the cell state, on a sequence with a value that must be remembered."),
        ("长短期记忆", "遗忘门", "长短期记忆网络", "输入门", "输出门", "lstm", "long-short-term-memory", "forget-gate"),
    ),
)
