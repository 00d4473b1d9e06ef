"""Making one ensemble of the best entrants for a table, by their answers on the inner folds or by default."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hornbook.models.tables.ensemble import select_ensemble
from hornbook.tasks.common.outcomes import Answers
from hornbook.verbs.entrants import Entrant, Wishes, ensemble_of, term_of
from hornbook.verbs.portfolios import Member, Portfolio
from hornbook.verbs.trials import Trial

_LEAST_GAIN = 0.005  # of the best entrant's squared error. Less is not worth a larger and slower model


def weigh(entrants: Sequence[Entrant], folds: int) -> dict[Entrant, int]:
    """The members of the best ensemble on the first `folds`, with their weights. It is empty if none is of use."""
    if len(entrants) < 2 or any(len(entrant.answers) < folds for entrant in entrants):
        return {}
    errors = np.array([np.hstack([each.errors.ravel() for each in entrant.answers[:folds]]) for entrant in entrants])
    weights = select_ensemble(errors)
    together = np.mean(np.average(errors, axis=0, weights=weights) ** 2)
    if not together < (1 - _LEAST_GAIN) * np.mean(errors**2, axis=1).min():
        return {}
    return {entrant: int(weight) for entrant, weight in zip(entrants, weights, strict=True) if weight}


def ensemble(portfolio: Portfolio, order: Sequence[Entrant], wishes: Wishes, seconds: float) -> Entrant | None:
    """An ensemble that beats the first of the `order`, and whose members' trials took no more than these `seconds`."""
    best = order[0]
    folds = len(best.trial.scores)
    pool = [entrant for entrant in order if folds and len(entrant.trial.scores) == folds]
    while weights := weigh(pool, folds):
        if sum(entrant.trial.seconds for entrant in weights) <= seconds:
            return _as_entrant(portfolio, weights, wishes, best.trial.ranking)
        others = [entrant for entrant in weights if entrant is not best]
        pool.remove(max(others, key=lambda entrant: entrant.trial.seconds / weights[entrant]))
    return None


def by_default(portfolio: Portfolio, entrants: Sequence[Entrant], wishes: Wishes, train: Any) -> list[Entrant]:
    """The entrants in the order in which they are trained if none was tried. Several defaults count equally."""
    plain = {entrant.member.model: entrant for entrant in entrants if not entrant.member.refines}
    likeliest = [plain[model] for model in portfolio.default(train) if model in plain]
    if len(likeliest) > 1:
        likeliest.insert(0, _as_entrant(portfolio, dict.fromkeys(likeliest, 1), wishes, metric=""))
    return list(dict.fromkeys([*likeliest, *entrants]))


def _as_entrant(portfolio: Portfolio, weights: dict[Entrant, int], wishes: Wishes, metric: str) -> Entrant:
    candidate = ensemble_of(portfolio, [term_of(entrant, weight) for entrant, weight in weights.items()], wishes)
    trial = Trial(candidate.choice.name, seconds=sum(entrant.trial.seconds for entrant in weights), ranking=metric)
    answers: list[Answers] = []
    for on_fold in zip(*(entrant.answers for entrant in weights), strict=True):
        outputs = np.average([each.outputs for each in on_fold], axis=0, weights=list(weights.values()))
        answers.append(replace(on_fold[0], outputs=outputs))
        squared_error = float(np.square(answers[-1].errors).sum(1).mean())
        trial.scores.append({metric: squared_error**0.5 if metric == "rmse" else squared_error})
    cost = sum(entrant.member.cost for entrant in weights)
    haste = cost / sum(entrant.member.cost / entrant.member.haste for entrant in weights)
    library = max(entrant.member.library for entrant in weights)  # the trees' comes last, and includes the others
    return Entrant(Member(trial.name, cost=cost, haste=haste, library=library), candidate, trial, answers)
