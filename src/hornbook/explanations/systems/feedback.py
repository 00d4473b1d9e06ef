"""Explanations of learning from rewards, from preferences, from few labels and from noisy rules."""

from hornbook.explanations.diagram import Arrow, Flow
from hornbook.explanations.explanation import Explanation
from hornbook.i18n import tr_noop

EXPLANATIONS = {
    "self-training": Explanation(
        problem=tr_noop("Labels are costly. A few examples have them, and many more do not."),
        idea=tr_noop(
            "Train on the labelled examples, and predict the others. Take the confident predictions as if they were "
            "labels, and train again. This helps when the classes form separate clusters, but it can also strengthen "
            "an early mistake."
        ),
        formulas=[r"\max_c P(c \mid x) \ge \tau"],
        rule=tr_noop(
            "An unlabelled example that passes the threshold τ can take its most probable class as a pseudo-label."
        ),
        diagram=Flow(
            [
                [tr_noop("examples with labels")],
                [tr_noop("train a classifier")],
                [tr_noop("predict the unlabelled ones")],
                [tr_noop("keep the confident predictions")],
            ],
            Arrow(3, 0, tr_noop("pseudo-labels")),
        ),
    ),
    "label-model": Explanation(
        problem=tr_noop("Nobody has labelled the data, but we can write rough rules. They make mistakes and disagree."),
        idea=tr_noop(
            "A rule that often agrees with the others is probably accurate. So each rule's accuracy can be estimated "
            "with no true label, and a better rule gets a stronger vote. The combined labels then train an ordinary "
            "classifier."
        ),
        formulas=[r"P(c \mid v) \propto P(c) \prod_j P(v_j \mid c)"],
        rule=tr_noop(
            "v holds the votes of the rules j on one example. The rules are assumed to make their mistakes "
            "independently."
        ),
        diagram=Flow(
            [
                [tr_noop("the rules vote or abstain")],
                [tr_noop("probability of each label")],
                [tr_noop("estimate each rule's accuracy")],
                [tr_noop("train a classifier")],
            ],
            Arrow(2, 1, tr_noop("EM algorithm")),
        ),
    ),
    "q-learning": Explanation(
        problem=tr_noop(
            "An agent must learn how to act. Nobody shows it the right action, and a reward may come many steps later."
        ),
        idea=tr_noop(
            "Keep a value for each action in each state. After a step, move that value toward the reward plus the best "
            "value of the next state. Values spread backward from the rewards. Act at random now and then, to find "
            "better ways."
        ),
        formulas=[r"Q(s, a) \leftarrow Q(s, a) + \alpha (r + \gamma \max_b Q(s', b) - Q(s, a))"],
        rule=tr_noop(
            "Action a leads from state s to s′ and earns the reward r. α is the learning rate, and γ discounts later "
            "rewards."
        ),
        diagram=Flow(
            [
                [tr_noop("state s")],
                [tr_noop("best known action"), tr_noop("random action")],
                [tr_noop("reward and next state")],
                [tr_noop("update Q(s, a)")],
            ],
            Arrow(3, 0, tr_noop("next step")),
        ),
    ),
    "rlhf": Explanation(
        problem=tr_noop(
            "A likely answer is not always a good one. People cannot write a formula for a good answer, but they can "
            "say which of two is better."
        ),
        idea=tr_noop(
            "Train a reward model to give the chosen answer of each pair the higher score. Then let the language model "
            "answer, and make its well-rewarded answers more likely. A penalty keeps it near where it began, since far "
            "from there the reward model is easily fooled. DPO seeks the same policy directly from the pairs."
        ),
        formulas=[r"P(a \succ b) = \sigma(r(a) - r(b))", r"J = E[r(y)] - \beta KL(\pi \| \pi_0)"],
        rule=tr_noop(
            "The more the reward r of answer a exceeds that of b, the more probably a is preferred. The policy π "
            "maximises J: the mean reward of its answers y, less β times its KL divergence from the reference π₀."
        ),
        diagram=Flow(
            [
                [tr_noop("pairs of answers")],
                [tr_noop("train a reward model")],
                [tr_noop("the policy answers")],
                [tr_noop("reward"), tr_noop("KL penalty")],
                [tr_noop("update the policy")],
            ],
            Arrow(4, 2, tr_noop("next step")),
        ),
    ),
}
