"""The schedule of successive halving, with trials that only pretend, on a clock that only they move."""

from types import SimpleNamespace

import pytest

from hornbook.verbs import halving
from hornbook.verbs.entrants import Entrant
from hornbook.verbs.halving import Clock, Halving
from hornbook.verbs.inner_folds import InnerFolds
from hornbook.verbs.portfolios import Member
from hornbook.verbs.trials import Trial


@pytest.fixture
def search(monkeypatch):
    """Gives the order, the folds that each member had, and the time. A member's error is its setting `rmse`."""
    clock = SimpleNamespace(now=0.0)

    def pretend(entrant, split, budget, most_seconds):
        entrant.trial.seconds = budget.seconds or entrant.member.cost
        clock.now += entrant.trial.seconds
        entrant.trial.ranking = "rmse"
        entrant.trial.scores.append(dict(entrant.member.settings))

    monkeypatch.setattr(halving, "_train_and_score", pretend)
    monkeypatch.setattr(halving, "perf_counter", lambda: clock.now)

    def run(members, limit=1000, size=200, partners=""):
        entrants = [Entrant(member, None, Trial(member.model)) for member in members]
        folds = InnerFolds([(None, None)] * 5, [size] * 5, growth=1.25, unit=1.0)

        def together(remaining, _):
            return [entrant for entrant in remaining if entrant.trial.name in partners]

        order = Halving(entrants, folds, Clock(0, limit, closing=1), lambda _: None, together).run()
        counts = [len(entrant.trial.scores) for entrant in entrants]
        return "".join(entrant.trial.name for entrant in order), counts, clock.now

    return run


SIX = [Member(name, {"rmse": rmse}) for name, rmse in zip("abcdef", [6, 1, 5, 2, 4, 3], strict=True)]


def test_the_better_half_goes_on(search):
    assert search(SIX)[:2] == ("bdfeca", [1, 5, 1, 5, 1, 2])


def test_a_weak_partner_of_an_ensemble_goes_on_too(search):
    assert search(SIX, partners="a")[1][0] == 5


def test_one_large_fold_is_enough(search):
    assert search(SIX, size=10_000)[1] == [1] * 6


def test_only_a_model_that_did_well_is_refined(search):
    refinements = [Member("x", {"rmse": 0}, refines="a"), Member("y", {"rmse": 0}, refines="b")]
    order, counts, _ = search([*SIX[:2], *refinements])
    assert (order[0], counts[2]) == ("y", 0)


@pytest.mark.parametrize("limit", [5, 10, 20])
def test_time_is_left_for_the_final_training(limit, search):
    order, _, seconds = search(SIX, limit)
    assert order[0] == "b"
    assert seconds < 0.55 * limit


@pytest.mark.parametrize(("rmse", "best"), [(0.5, "nb"), (1.5, "bn")])
def test_a_network_meets_the_best_quick_model_on_one_fold(rmse, best, search):
    order, counts, _ = search([*SIX, Member("n", {"rmse": rmse}, is_network=True)])
    assert (order[:2], counts[-1]) == (best, 1)
