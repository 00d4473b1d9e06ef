"""The members of a portfolio that `auto` enters for some data and some time, each ready to be trained."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from hornbook import catalogue
from hornbook.catalogue.ensemble import ENSEMBLE
from hornbook.data.hub_cache import is_cached
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.settings import canonical, require_known
from hornbook.tasks.common.outcomes import Answers
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.tables.members import ONLY_AS_MEMBERS, Term, written
from hornbook.verbs.choosing import Choice
from hornbook.verbs.portfolios import Member, Portfolio
from hornbook.verbs.run import Run, load
from hornbook.verbs.trials import Candidate, Trial

SHARE_FOR_NETWORKS = 0.35
"""Of the time: what the trials of all the networks take together."""


@dataclass(eq=False)
class Entrant:
    """A candidate and its results.

    Attributes:
        member: Where it stands in the portfolio.
        candidate: The model under its settings and the user's.
        trial: Its name, and its scores on the folds that it has had.
        answers: Those on each of these folds, if its task gives any.
        error: What made it drop out, if that happened in this process.
    """

    member: Member
    candidate: Candidate
    trial: Trial
    answers: list[Answers] = field(default_factory=list)
    error: Exception | None = None


@dataclass(frozen=True)
class Wishes:
    """What the user asked of `auto`, beyond the data and the task. `origin` is the model of --weights."""

    settings: Mapping[str, object]
    seconds: float
    seed: int
    device: str | None = None
    origin: Run | None = None


def reading_task(portfolio: Portfolio, wishes: Wishes) -> AnyTask:
    """A task that serves only to read and split the data, which all the members do alike."""
    member = next(member for member in portfolio.members if not member.is_pretrained)
    return _entrant(portfolio, member, wishes, None).candidate.new_task()


def enter(portfolio: Portfolio, wishes: Wishes, train: Any) -> tuple[list[Entrant], list[str]]:
    """The entrants in the order in which they are tried, and advice on what might do better than they."""
    if wishes.origin:
        entrants, advice = _entrants(portfolio, _members_for(portfolio, wishes.origin), wishes, wishes.origin)
    else:
        entrants, advice = _with_cached_weights(portfolio, wishes, train)
    accepted = {name for entrant in entrants for name in entrant.candidate.choice.recipe.settings.declared()}
    require_known(wishes.settings, sorted(accepted - {"members"}))
    return entrants, advice


def ensemble_of(portfolio: Portfolio, terms: Sequence[Term], wishes: Wishes) -> Candidate:
    """The ensemble of these members, which reads the table and decides as the user's settings say."""
    choice = _choice(portfolio, ENSEMBLE.name)
    return Candidate(choice, _own(choice, wishes) | {"members": written(terms)}, {"seed": wishes.seed})


def term_of(entrant: Entrant, weight: int) -> Term:
    """An entrant for a table, as a member of an ensemble."""
    candidate = entrant.candidate
    if candidate.choice.entry is ENSEMBLE:
        return Term(weight, entrant.member.model, entrant.member.settings)
    names = candidate.choice.recipe.settings.architecture_names()
    return Term(
        weight, entrant.member.model, {name: value for name, value in candidate.settings.items() if name in names}
    )


def _members_for(portfolio: Portfolio, origin: Run) -> list[Member]:
    """The model of --weights itself if it can do the task, or else those that take it as their backbone."""
    members = [member for member in portfolio.members if member.is_pretrained]
    if not members:
        raise HornbookError(tr("No pretrained model serves for this kind of data: leave out --weights."))
    if any((each.family, each.task) == (portfolio.family, portfolio.task) for each in origin.choice.entry.recipes):
        return [Member(origin.choice.entry.name, is_network=True, is_pretrained=True)]
    return members


def _with_cached_weights(portfolio: Portfolio, wishes: Wishes, train: Any) -> tuple[list[Entrant], list[str]]:
    members = [member for member in portfolio.members if member.suits(train)]
    suitable = portfolio.weights_for(train, wishes.seconds)
    for name in filter(is_cached, suitable):
        try:
            return _entrants(portfolio, members, wishes, name)
        except HornbookError:  # the cache is damaged. A fault of the user's is raised again below
            continue
    entrants, advice = _entrants(portfolio, [member for member in members if not member.is_pretrained], wishes, None)
    if suitable:
        advice.insert(
            0,
            tr(
                "A pretrained model often does better, but none that suits is on this computer. "
                "To download one and use it, add: --weights {name}",
                name=suitable[0],
            ),
        )
    return entrants, advice


def _entrants(
    portfolio: Portfolio, members: Sequence[Member], wishes: Wishes, weights: Run | str | None
) -> tuple[list[Entrant], list[str]]:
    """The quick members, and as many networks as have the time for a trial. A lone one needs no trial."""
    quick = [member for member in members if not member.is_network]
    networks = [member for member in members if member.is_network]
    too_slow = [] if wishes.origin else [member for member in networks if member.least_seconds > wishes.seconds]
    networks = [member for member in networks if member not in too_slow]
    count = max(int(SHARE_FOR_NETWORKS * wishes.seconds / portfolio.trial_seconds), 0 if quick else 1)
    advice = []
    if too_slow or networks[count:]:
        member = (too_slow or networks[count:])[0]
        seconds = member.least_seconds if too_slow else (count + 1) * portfolio.trial_seconds / SHARE_FOR_NETWORKS
        advice.append(
            tr(
                "With --time {minutes}m, it would also consider: {name}",
                minutes=math.ceil(seconds / 60),
                name=_name(member, {}),
            )
        )
    entered = quick + networks[:count]
    origin = load(weights, device="cpu") if weights and any(each.is_pretrained for each in entered) else None
    by_name: dict[str, Entrant] = {}  # the user's settings may make two members the same
    for member in entered:
        entrant = _entrant(portfolio, member, wishes, origin)
        by_name.setdefault(entrant.trial.name, entrant)
    return list(by_name.values()), advice


def _entrant(portfolio: Portfolio, member: Member, wishes: Wishes, origin: Run | None) -> Entrant:
    if portfolio.family == "tables" and member.model in ONLY_AS_MEMBERS:
        candidate = ensemble_of(portfolio, [Term(1, member.model, member.settings)], wishes)
        return Entrant(member, candidate, Trial(_name(member, {})))
    choice = _choice(portfolio, member.model)
    own = _own(choice, wishes)
    has_networks = any(each.is_network for each in portfolio.members)
    options = {"seed": wishes.seed, "device": wishes.device if member.is_network or not has_networks else None}
    settings = choice.recipe.settings.parse(member.settings) | own
    candidate = Candidate(choice, settings, options, origin if member.is_pretrained else None)
    return Entrant(member, candidate, Trial(_name(member, own)))


def _choice(portfolio: Portfolio, model: str) -> Choice:
    entry = catalogue.find(model)
    return Choice(
        entry, next(each for each in entry.recipes if (each.family, each.task) == (portfolio.family, portfolio.task))
    )


def _own(choice: Choice, wishes: Wishes) -> dict[str, Any]:
    """Those of the user's settings that this model has."""
    settings = choice.recipe.settings
    return settings.parse(
        {name: value for name, value in wishes.settings.items() if canonical(name) in settings.declared()}
    )


def _name(member: Member, overruled: Mapping[str, object]) -> str:
    words = [member.model, *(f"{name}={value}" for name, value in member.settings.items() if name not in overruled)]
    if member.is_pretrained:
        words.append("pretrained")
    return " ".join(words)
