"""Explanations of the early systems for conversation and translation."""

from hornbook.explanations.diagram import Arrow, Flow
from hornbook.explanations.explanation import Explanation
from hornbook.i18n import tr_noop

EXPLANATIONS = {
    "eliza": Explanation(
        problem=tr_noop("How little does a program need in order to seem to hold a conversation?"),
        idea=tr_noop(
            "Find a keyword, cut the sentence up by a pattern, and hand its pieces back as a question. The program "
            "understands nothing, yet people confided in it. Sounding human is not the same as understanding."
        ),
        rule=tr_noop(
            'Take the keyword of the highest rank, and the first of its patterns that fits. For example, "I am X" '
            'can become "How long have you been X?"'
        ),
        diagram=Flow(
            [
                [tr_noop("the user's sentence")],
                [tr_noop("find the best keyword")],
                [tr_noop("none: memory or stock reply"), tr_noop("split and reassemble")],
                [tr_noop("the reply")],
            ],
            Arrow(3, 0, tr_noop("next turn")),
        ),
    ),
    "shrdlu": Explanation(
        problem=tr_noop(
            'To obey "put it on the red block", a program must know what the words refer to, and how to act on them.'
        ),
        idea=tr_noop(
            "Keep to a world of blocks that is small enough to know completely. Grammar, meaning and the state of that "
            "world together settle what a sentence says. A command becomes a goal and then a plan. It worked well, but "
            "did not extend to the real world."
        ),
        rule=tr_noop(
            "Of a sentence's readings, take the one that fits the world. If several fit, ask. Record the goal behind "
            'each move, in order to answer "why?"'
        ),
        diagram=Flow(
            [
                [tr_noop("parse the sentence")],
                [tr_noop("find the blocks that it means")],
                [tr_noop("question: answer it"), tr_noop("command: plan and move")],
            ],
            Arrow(2, 1, tr_noop("the world changes")),
        ),
    ),
    "georgetown": Explanation(
        problem=tr_noop("Can a computer translate Russian into English? In 1954 that had yet to be shown in public."),
        idea=tr_noop(
            "Look each word up in a dictionary, whose codes tell six rules how to treat it and its neighbours. With "
            "250 words and chosen sentences it looked easy. Real text has far more ambiguity than such rules can "
            "settle."
        ),
        rule=tr_noop(
            "A rule reads the codes of the neighbouring words. It can choose between a word's two translations, or "
            "change the order of two neighbours."
        ),
        diagram=Flow(
            [
                [tr_noop("split into stems and endings")],
                [tr_noop("look up the dictionary")],
                [tr_noop("choose a translation"), tr_noop("change the order")],
                [tr_noop("the translated sentence")],
            ]
        ),
    ),
}
