"""RLHF's part of the report."""

from collections.abc import Sequence

from hornbook.data.language.preferences import Pair
from hornbook.i18n import tr
from hornbook.report.page import Table
from hornbook.tasks.common.conversation import Replying
from hornbook.tasks.common.outputs import Request
from hornbook.tasks.language.settings import RLHFSettings

_SHOWN_TOKENS = 32
_SHOWN_CHARACTERS = 300


def metrics_table(settings: RLHFSettings) -> Table:
    """What each metric means."""
    meanings = {
        "accuracy": tr("How often the update has favoured the chosen answer over the rejected one."),
        "likelihood_accuracy": tr("How often the policy finds the chosen answer more likely. Short answers gain here."),
        "kl": tr("The KL divergence of the policy from the reference, in nats for each answer."),
    }
    if settings.method == "reinforce":
        meanings["reward_accuracy"] = tr("How often the reward model gives the chosen answer the higher reward.")
        meanings["reward_gain"] = tr(
            "How much more reward the policy earns than the reference. A policy can raise this by fooling the model."
        )
    return Table(tr("What the metrics mean"), [tr("metric"), tr("meaning")], list(meanings.items()))


def stages_table(settings: RLHFSettings, policy_start: float) -> Table:
    """Each stage with its part of the budget, by which the learning curves are read."""
    update = tr("DPO on the pairs") if settings.method == "dpo" else tr("The policy gradient, under the KL penalty")
    stages = [
        (tr("Instruction tuning on the chosen answers"), 0.0, settings.sft),
        (tr("The reward model, on the pairs"), settings.sft, policy_start),
        (update, policy_start, 1.0),
    ]
    rows = [[name, f"{start:.0%} \N{EN DASH} {stop:.0%}"] for name, start, stop in stages if start < stop]
    caption = tr(
        "The training loss is that of the stage at hand, so its curve jumps between stages. "
        "The policy gradient's loss only serves to give a gradient, and need not fall. "
        "Until the last stage, the policy equals the reference, and its accuracy is 0.5."
    )
    return Table(tr("The stages"), [tr("stage"), tr("part of the first budget")], rows, caption=caption)


def answers_table(pairs: Sequence[Pair], reference: Replying, policy: Replying) -> Table:
    """The answers from before and after the policy's update, beside the given ones."""

    def answer(model: Replying, pair: Pair, seed: int) -> str:
        return "".join(model.reply(pair.prompt, Request(n=_SHOWN_TOKENS, temperature=1, seed=seed)))

    rows = [
        [
            " / ".join(pair.prompt)[-_SHOWN_CHARACTERS:],
            answer(reference, pair, seed),
            answer(policy, pair, seed),
            pair.chosen[:_SHOWN_CHARACTERS],
            pair.rejected[:_SHOWN_CHARACTERS],
        ]
        for seed, pair in enumerate(pairs)
    ]
    columns = [
        tr("prompt"),
        tr("before the update"),
        tr("after the update"),
        tr("chosen answer"),
        tr("rejected answer"),
    ]
    caption = tr("Answers to held-out prompts, drawn with the same seed, of up to {count} tokens.", count=_SHOWN_TOKENS)
    return Table(tr("Some answers"), columns, rows, caption=caption)
