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
)
