"""The chapter on Transformers and pre-trained models."""

from hornbook.i18n import tr_noop
from hornbook.lessons.concept import Concept

TITLE = tr_noop("Transformers and pre-trained models")

CONCEPTS: tuple[Concept, ...] = (
    Concept(
        "attention",
        tr_noop("Attention"),
        tr_noop("Queries, keys and values, the scaling, the causal mask, the softmax and the heads."),
        (
            "注意力",
            "注意力机制",
            "自注意力",
            "多头注意力",
            "掩蔽",
            "self-attention",
            "multi-head-attention",
            "causal-mask",
        ),
    ),
    Concept(
        "positional-encoding",
        tr_noop("Positional encoding"),
        tr_noop("The sinusoids, and what attention cannot tell without them."),
        ("位置编码", "正弦位置编码", "position-encoding", "position-embedding", "sinusoids"),
    ),
    Concept(
        "decoding",
        tr_noop("Decoding"),
        tr_noop("Greedy decoding, sampling with a temperature, and beam search, step by step."),
        (
            "束搜索",
            "采样",
            "解码",
            "贪心解码",
            "温度",
            "beam-search",
            "greedy-decoding",
            "sampling",
            "temperature",
            "top-k",
            "top-p",
        ),
    ),
    Concept(
        "pretraining",
        tr_noop("Pre-training and fine-tuning"),
        tr_noop("GPT's and BERT's examples from one text, and fine-tuning against training from scratch."),
        ("预训练", "微调", "掩码语言模型", "fine-tuning", "masked-language-model", "next-sentence-prediction"),
    ),
    Concept(
        "scaling",
        tr_noop("Scaling and emergence"),
        tr_noop("The loss and a task's exact-match accuracy, as the model grows."),
        ("规模", "涌现", "规模定律", "缩放定律", "涌现能力", "scaling-laws", "emergence"),
        trains=True,
    ),
)
