"""Successive halving (Jamieson and Talwalkar, 2016): try every candidate a little, and the better half further.

Each round scores the quick entrants on one more fold. Then the networks, which are dear, meet the best of them on the
first fold alone. Whatever an entrant has already had is not tried again, so a stopped search goes on where it was.
"""

import importlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from hornbook.activity import doing
from hornbook.engine.budget import Budget
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.tables.encoder import ClassTableEncoder
from hornbook.verbs.entrants import SHARE_FOR_NETWORKS, Entrant
from hornbook.verbs.inner_folds import InnerFolds
from hornbook.verbs.trials import Split, Trial, ranked, train_unsaved

SHARE_FOR_ONE = 0.15
"""Of the time: a quick trial that would take longer is hurried."""

_SHARE_FOR_CHOOSING = 0.55  # of the time, after which no quick trial ends
_LATEST_NETWORK = 0.65  # likewise
_NEGLIGIBLE = 0.05  # of the time
_ALWAYS_TRIED = 2  # entrants, if they take a negligible time or can hurry
_FEWEST_KEPT = 2
_FEWEST_TO_JUDGE = 100  # held-out items. On fewer, the better half is a matter of chance
_ENOUGH = 6000  # held-out items, after which a further fold tells little


@dataclass(frozen=True)
class Clock:
    """A `limit` in seconds, which counts from the moment `started`, and of which `closing` must be left at the end."""

    started: float
    limit: float
    closing: float

    @property
    def spent(self) -> float:
        return perf_counter() - self.started

    @property
    def left(self) -> float:
        """For choosing and for the final training."""
        return self.limit - self.closing - self.spent


@dataclass
class Halving:
    """One search.

    Attributes:
        entrants: In the order in which they are first tried.
        folds: What they are tried on.
        clock: The time.
        on_result: It is called after each trial of an entrant on a fold.
        partners: Of some entrants on so many folds, those that do well together. They go on, however they rank.
    """

    entrants: Sequence[Entrant]
    folds: InnerFolds
    clock: Clock
    on_result: Callable[[Entrant], object]
    partners: Callable[[Sequence[Entrant], int], Sequence[Entrant]]

    def run(self) -> list[Entrant]:
        """The entrants that have not failed: the best first, and last those for which there was no time."""
        order = []
        if len(self.entrants) > 1 and self.folds.splits:
            order = self._halve([entrant for entrant in self.entrants if not entrant.member.is_network])
            networks = self._try_networks([entrant for entrant in self.entrants if entrant.member.is_network])
            order = best_first(order[:1] + networks, 1) + order[1:]
        return order + [entrant for entrant in self.entrants if entrant not in order and not entrant.trial.failure]

    def _halve(self, entrants: Sequence[Entrant]) -> list[Entrant]:
        remaining: list[Entrant] = []
        for entrant in entrants:
            if self._is_worth_trying(entrant, remaining):
                self._try(entrant, 0)
                remaining = best_first([*remaining, entrant], 1)
        eliminated: list[Entrant] = []
        for fold in range(1, len(self.folds.splits)):
            scored = sum(self.folds.sizes[:fold])
            kept = self._better_half(remaining, fold) if scored >= _FEWEST_TO_JUDGE else remaining
            if not self._has_time(kept, fold, remaining):
                kept = self._better_half(kept, fold)
            if len(kept) < 2 or scored >= _ENOUGH or not self._has_time(kept, fold, remaining):
                break
            for entrant in kept:
                self._try(entrant, fold)
            eliminated = [entrant for entrant in remaining if entrant not in kept] + eliminated
            remaining = best_first(kept, fold + 1)
        return remaining + eliminated

    def _is_worth_trying(self, entrant: Entrant, tried: Sequence[Entrant]) -> bool:
        """`tried` are those that have a score on the first fold, the best first."""
        if not tried or entrant.trial.scores:
            return True
        if entrant.member.refines:
            models = list(dict.fromkeys(each.member.model for each in tried))
            if entrant.member.refines not in models[: math.ceil(len(models) / 2)]:
                return False
        is_brief = entrant.member.haste > 1 or self.folds.unit * entrant.member.cost < _NEGLIGIBLE * self.clock.limit
        if len(tried) < _ALWAYS_TRIED and is_brief:
            return True
        return self._has_time([entrant], 0, tried)

    def _better_half(self, order: Sequence[Entrant], folds: int) -> list[Entrant]:
        best = order[: max(math.ceil(len(order) / 2), _FEWEST_KEPT)]
        partners = self.partners(order, folds)
        return [entrant for entrant in order if entrant in best or entrant in partners]

    def _has_time(self, entrants: Sequence[Entrant], fold: int, tried: Sequence[Entrant]) -> bool:
        """Whether these can have this fold, and leave enough for the final training of the best that was `tried`."""
        waiting = [entrant for entrant in entrants if len(entrant.trial.scores) <= fold]
        if not waiting:
            return True
        dearest = max(tried, key=lambda entrant: entrant.member.cost)
        unit = _seconds(dearest) / dearest.member.cost
        seconds = sum(_seconds(entrant) or unit * entrant.member.cost for entrant in waiting)
        is_early = self.clock.spent + seconds < _SHARE_FOR_CHOOSING * self.clock.limit
        return is_early and seconds + self.folds.slowdown * tried[0].trial.seconds < self.clock.left

    def _try_networks(self, networks: Sequence[Entrant]) -> list[Entrant]:
        """Each has the same time, or none."""
        for entrant in networks:
            seconds = SHARE_FOR_NETWORKS * self.clock.limit / len(networks)
            if self.clock.spent + seconds < _LATEST_NETWORK * self.clock.limit:
                self._try(entrant, 0, seconds)
        return best_first(networks, 1)

    def _try(self, entrant: Entrant, fold: int, seconds: float | None = None) -> None:
        trial = entrant.trial
        if trial.failure or len(trial.scores) > fold:
            return
        try:
            with doing(tr("Trying {name}", name=trial.name)):
                _train_and_score(entrant, self.folds.splits[fold], Budget(seconds), SHARE_FOR_ONE * self.clock.limit)
        except Exception as error:  # whatever goes wrong with one model, as in a library, the others may do
            drop(entrant, error)
        self.on_result(entrant)


def _train_and_score(entrant: Entrant, split: Split, budget: Budget, most_seconds: float) -> None:
    """The trial keeps the time of its first fold, from which that of later work is estimated."""
    trial = entrant.trial
    train, val = split
    importlib.import_module(entrant.member.library)
    began = perf_counter()
    task, _ = train_unsaved(entrant.candidate, split, budget, deadline=began + most_seconds)
    trained = perf_counter()
    scores = task.evaluate(val)
    outcomes = task.outcomes(train, val)
    answers = outcomes.answers if outcomes else None
    trial.ranking = task.ranking if task.ranking in scores else "f1"
    if answers and isinstance(task.encoder, ClassTableEncoder):  # on a few hundred rows, accuracy is mostly chance
        trial.ranking = "brier_loss"
        scores[trial.ranking] = float(np.square(answers.errors).sum(1).mean())
    if not math.isfinite(scores[trial.ranking]):
        raise HornbookError(tr("Its {metric} is not a number.", metric=trial.ranking))
    if not trial.scores:
        trial.seconds = trained - began
        trial.scoring_seconds = perf_counter() - trained
    trial.scores.append(scores)
    if answers:
        entrant.answers.append(answers)


def _seconds(entrant: Entrant) -> float:
    return entrant.trial.seconds + entrant.trial.scoring_seconds


def drop(entrant: Entrant, error: Exception) -> None:
    """Record that an entrant has failed."""
    entrant.error = error
    entrant.trial.failure = str(error) if isinstance(error, HornbookError) else f"{type(error).__name__}: {error}"
    entrant.trial.scores.clear()
    entrant.answers.clear()


def best_first(entrants: Sequence[Entrant], folds: int) -> list[Entrant]:
    """Those that have had so many `folds`, by these alone, since scores on different folds do not compare."""
    scored = {entrant.trial.name: entrant for entrant in entrants if len(entrant.trial.scores) >= folds}
    trials = [Trial(name, each.trial.scores[:folds], ranking=each.trial.ranking) for name, each in scored.items()]
    return [scored[trial.name] for trial in ranked(trials)]
