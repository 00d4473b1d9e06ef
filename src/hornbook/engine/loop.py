"""The one training loop: take a step, validate, and save a checkpoint, until the budget is spent."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import asdict
from functools import partial

import numpy as np

from hornbook.engine.budget import Budget
from hornbook.engine.closing import Closing
from hornbook.engine.folder import RunFolder
from hornbook.engine.group import Group
from hornbook.engine.held_files import kept_beside_if_held, skipped_if_held, when_free
from hornbook.engine.interrupts import deferred_interrupts
from hornbook.engine.learner import Arrays, HasWeights, Learner, Losses, Metrics, Validation, is_better
from hornbook.engine.progress import Display
from hornbook.engine.state import TrainingState
from hornbook.engine.threads import adapt
from hornbook.errors import HornbookError, TrainingFailed
from hornbook.i18n import tr
from hornbook.shell import quoted

SAVE_EVERY = 5.0
"""Seconds between checkpoints. The interval is longer where saving would take over a fiftieth of the time."""

_STEPS_BEFORE_FAILURE = 100
_MOST_UNREAD = 32  # steps whose losses are still on an accelerator
_SAVES_SHARE = 0.01  # of a time limit: a first checkpoint that would take longer is put off
_BYTES_A_SECOND = 5e8  # at which a checkpoint is expected to be written
_LATEST_REFUSAL = 6.0  # seconds
_CHECKS_SHARE = 0.03  # of a time limit: what the checks between the first and the last may take


class Loop:
    """Trains a model under a budget. If the folder holds a checkpoint, training goes on from there.

    Args:
        learner: It takes the steps.
        model: It holds the weights that are saved.
        folder: Where to save. With None nothing is saved, as in cross-validation.
        group: The processes that train together.
        display: It shows the progress.
        started: When the command began, by `time.perf_counter`.
        closing: What the command does after training. The loop measures its costs, and leaves time for it.
    """

    def __init__(
        self,
        learner: Learner,
        model: HasWeights,
        folder: RunFolder | None,
        group: Group,
        display: Display,
        started: float,
        closing: Closing | None = None,
    ) -> None:
        self.learner = learner
        self.model = model
        self.folder = folder
        self.group = group
        self.display = display
        self.started = started
        self.closing = closing or Closing()
        self.closing.check_share = learner.validation.share if learner.validation else 1.0
        self.state = TrainingState()
        self.best_weights: Arrays | None = None
        if folder and folder.has_weights:
            self._restore(folder)
        self.earlier_seconds = self.state.seconds
        self.deadline = math.inf  # seconds from `started`
        self.checks = learner.validation.checks if learner.validation else Validation.checks
        self.unchecked: deque[Metrics] = deque(maxlen=_STEPS_BEFORE_FAILURE)
        """The losses of the latest steps since a check, which show how a run diverged."""
        self.unread: dict[int, Losses] = {}
        """By step. Reading a loss from an accelerator waits for it, so they are read many at a time."""
        self.saved_at = 0.0
        self.told_of_held_files: set[str] = set()
        self.shortage: str | None = None
        """What the user is told, if starting and closing left almost no time for training."""

    def _restore(self, folder: RunFolder) -> None:
        checkpoint = folder.read_checkpoint()
        if checkpoint is None:
            return
        learner_state, fields = checkpoint
        self.state = TrainingState(**fields)
        saved_weights = folder.read_weights()
        validation = self.learner.validation
        if not (validation and validation.monitor):  # the last weights are the ones to keep
            self.state.best_score = None
            self.state.best_step = 0
        if self.state.best_score is not None:
            self.best_weights = saved_weights
        self.model.load_weights(saved_weights)
        self.learner.restore(learner_state)

    def plan(self, budget: Budget | None) -> None:
        """Start a new leg under a new budget. With None, or the same number of steps, the saved leg goes on."""
        state = self.state
        if budget is None:
            if state.leg_seconds:
                self.deadline = self._elapsed() + (1 - state.progress) * state.leg_seconds
            return
        most_steps = self.learner.most_steps
        if most_steps and budget.counted:
            raise HornbookError(tr("This model is fitted in one pass, and takes no --epochs or --steps."))
        last_step = most_steps or budget.total_steps(self.learner.steps_per_epoch)
        if last_step == state.last_step and not budget.seconds and not state.leg_seconds:
            return
        if last_step and last_step <= state.step:
            taken = tr("This run has already taken {step:,} steps.", step=state.step)
            if most_steps:
                raise HornbookError(tr("{taken} This model has nothing more to learn.", taken=taken))
            raise HornbookError(tr("{taken} --steps and --epochs are totals: give a larger one.", taken=taken))
        state.leg_start = state.step
        state.last_step = last_step
        state.leg_seconds = budget.seconds
        state.progress = 0.0
        state.checks = 0
        state.stale_checks = 0
        self.deadline = budget.seconds or math.inf

    def run(self, on_start: Callable[[], None] = lambda: None) -> TrainingState:
        """Train to the end of the leg, and leave the model with its best weights.

        `on_start` is called once the first step and check have passed. Nothing in the folder has changed until then.
        """
        if self.state.progress < 1:
            with self.display, deferred_interrupts() as interrupted:
                (self.deadline,) = self.group.largest(self.deadline)
                self._first_step(on_start)
                self._train(interrupted)
            if self.folder is None and self.group.largest(interrupted.is_set())[0]:
                raise KeyboardInterrupt  # a fit in one step has ended, but the search that it is part of must not go on
        if self.best_weights is not None:
            self.model.load_weights(self.best_weights)
        return self.state

    def _first_step(self, on_start: Callable[[], None]) -> None:
        """Take one step, check and save at once, so that what cannot work fails now, and their costs are known."""
        state = self.state
        self._step()
        state.progress = max(state.progress, self._progress_by_steps())
        self._check(record=state.step == 1 or self._is_check_due())
        if self._is_check_worth_repeating():
            self._check(record=False)
        is_refused = self._is_out_of_time()
        is_resumed = state.step > 1
        if not (is_refused and is_resumed):  # or else its folder must stay as it is
            on_start()
            if is_refused or state.progress == 1 or self._is_save_affordable():
                self._save(is_last=is_refused)
        if is_refused:
            raise HornbookError(self.shortage)

    def _is_save_affordable(self) -> bool:
        """Estimate the cost of a checkpoint from its size, and say whether the time limit allows one now."""
        if self.deadline == math.inf or self.folder is None:
            return True
        size = sum(array.nbytes for arrays in (self.learner.state(), self.model.weights()) for array in arrays.values())
        self.closing.save_cost = size / _BYTES_A_SECOND
        return self.closing.save_cost < _SAVES_SHARE * self.deadline

    def _is_check_worth_repeating(self) -> bool:
        """The first check ran with cold caches, so it overstates what closing will take."""
        now = self._elapsed_by_slowest()
        if self.deadline == math.inf:
            return False
        closing = self.closing.cost(self.deadline, now)
        at_stake = closing / max(self.deadline - now, 1e-9)  # the share of the time that is left
        is_cheap = self.closing.check_cost < _CHECKS_SHARE * self.deadline
        return at_stake > 0.1 if is_cheap else at_stake > 0.5 and closing > 10 * self.closing.check_cost

    def _train(self, interrupted: threading.Event) -> None:
        state = self.state
        began = self._elapsed_by_slowest()
        first_progress = state.progress
        first_step = state.step
        closing_cost = self.closing.cost(self.deadline, began)
        self._limit_checks()
        while state.progress < 1:
            self._step()
            now, must_stop = self.group.largest(self._elapsed(), interrupted.is_set())
            step_cost = (now - began) / (state.step - first_step)  # the last step must end in time, too
            share_of_time = (now - began) / max(self.deadline - closing_cost - step_cost - began, 1e-9)
            progress_by_time = first_progress + (1 - first_progress) * share_of_time
            state.progress = min(1.0, max(state.progress, self._progress_by_steps(), progress_by_time))
            seconds_left = (now - began) * (1 - state.progress) / max(state.progress - first_progress, 1e-9)
            self.display.stepped(state.progress, seconds_left)
            if self._is_check_due():
                self._check()
                closing_cost = self.closing.cost(self.deadline, began)
            is_save_due = now - self.saved_at > max(SAVE_EVERY, 50 * self.closing.save_cost)
            if is_save_due or must_stop or state.progress == 1:
                self._save(is_last=bool(must_stop))
            if must_stop:
                raise KeyboardInterrupt

    def _limit_checks(self) -> None:
        """Under a time limit, take fewer checks where they are dear. Early stopping counts on all of its own."""
        validation = self.learner.validation
        affordable = 1 + _CHECKS_SHARE * self.deadline / max(self.closing.check_cost, 1e-9)
        if validation and not validation.patience and affordable < self.checks:
            self.checks = int(affordable)
        if self.state.leg_seconds:
            self.state.checks = int(self.state.progress * self.checks)

    def _is_out_of_time(self) -> bool:
        """Whether to refuse a new time limit that starting and closing would use up.

        That is done in the first seconds or not at all. A user who has waited longer gets a run and its report.
        """
        state = self.state
        began = self._elapsed_by_slowest()
        closing = self.closing.cost(self.deadline, began)
        is_new_leg = state.step - state.leg_start == 1
        if not (self.folder and is_new_leg and state.progress < 1 and began + closing >= 0.9 * self.deadline):
            return False
        self.shortage = tr(
            "--time leaves too little for training: starting took {began:.1f} s, and closing needs {closing:.1f} s. "
            "Go on with: hornbook resume {path} --time {seconds}s",
            began=began,
            closing=closing,
            path=quoted(self.folder.path),
            seconds=math.ceil(3 * (began + closing)),
        )
        return began + closing >= self.deadline and began < _LATEST_REFUSAL

    def share_to_score(self) -> float:
        """After `run`: the share of the validation set that there is time to score."""
        return self.closing.share_to_score(self.deadline, self._elapsed_by_slowest())

    def _progress_by_steps(self) -> float:
        state = self.state
        return (state.step - state.leg_start) / (state.last_step - state.leg_start) if state.last_step else 0.0

    def _is_check_due(self) -> bool:
        return self.state.progress * self.checks >= self.state.checks + 1

    def _step(self) -> None:
        state = self.state
        adapt(exactly=not state.leg_seconds)
        losses = self.learner.step(state.step, state.progress)
        self.unread[state.step] = losses
        state.step += 1
        if len(self.unread) == _MOST_UNREAD or all(isinstance(loss, float) for loss in losses.values()):
            self._read_losses()

    def _read_losses(self) -> None:
        sums = self.state.loss_sums
        for step, unread in self.unread.items():
            losses = {name: float(loss) for name, loss in unread.items()}
            for name, loss in losses.items():
                self._require_finite(name, math.isfinite(loss), step)
                sums[name] = sums.get(name, 0.0) + loss
            self.unchecked.append({"step": step + 1} | {f"train_{name}": loss for name, loss in losses.items()})
        self.unread.clear()

    def _check(self, record: bool = True) -> None:
        """Validate the model. Unless the scores are to be recorded, this only measures the cost of a check."""
        self._read_losses()
        validation = self.learner.validation
        began = self._elapsed()
        scores = validation.score() if validation else {}
        self.closing.check_costs += self.group.largest(self._elapsed() - began)
        if not record:
            return
        if validation and validation.monitor:
            self._keep_best(validation.monitor, scores[validation.monitor], validation.patience)
        self._add_to_history(scores)

    def _keep_best(self, metric: str, score: float, patience: int) -> None:
        """Early stopping: keep the weights with the best score, and end the run when it no longer improves."""
        state = self.state
        self._require_finite(tr("validation {metric}", metric=metric), math.isfinite(score))
        if state.best_score is None or is_better(metric, score, state.best_score):
            self.best_weights = {name: array.copy() for name, array in self.model.weights().items()}
            state.best_score = score
            state.best_step = state.step
            state.stale_checks = 0
        else:
            state.stale_checks += 1
        if 0 < patience <= state.stale_checks:
            state.progress = 1.0

    def _add_to_history(self, scores: Metrics) -> None:
        state = self.state
        steps = state.step - (state.history[-1]["step"] if state.history else 0)
        sums = self.group.gather(state.loss_sums)
        row = {f"train_{name}": sum(part[name] for part in sums) / len(sums) / steps for name in state.loss_sums}
        row |= {f"val_{name}": score for name, score in scores.items()}
        epoch = round(state.step / self.learner.steps_per_epoch, 3)
        seconds = round(self.earlier_seconds + self._elapsed(), 2)
        state.history.append({"step": state.step, "epoch": epoch, "seconds": seconds, **row})
        state.loss_sums = {}
        self.unchecked.clear()
        state.checks = int(state.progress * self.checks)
        self.display.checked(state.step, state.progress, row)

    def _save(self, is_last: bool = False) -> None:
        if self.folder is None:
            return
        self._read_losses()
        began = self._elapsed()
        learner_state = self.learner.state()
        self._require_finite("model", all(np.isfinite(array).all() for array in learner_state.values()))
        self.state.seconds = self.earlier_seconds + began
        if self.group.is_main:
            self._write(self.folder, learner_state, is_last or self.state.progress == 1)
        self.saved_at, self.closing.save_cost = self.group.largest(self._elapsed(), self._elapsed() - began)

    def _write(self, folder: RunFolder, learner_state: Arrays, is_last: bool) -> None:
        weights = self.best_weights or self.model.weights()
        write_progress = partial(folder.write_progress, weights, learner_state, asdict(self.state))
        if is_last:
            when_free(write_progress)
            with kept_beside_if_held(self.display):
                folder.write_history(self.state.history, will_retry=False)
        else:
            with skipped_if_held(self.display, self.told_of_held_files):
                write_progress()
                folder.write_history(self.state.history, will_retry=True)

    def _require_finite(self, name: str, is_finite: bool, step: int | None = None) -> None:
        if is_finite:
            return
        step = self.state.step if step is None else step
        message = tr("Training diverged at step {step:,}: the {name} is no longer finite.", step=step, name=name)
        if self.folder and self.folder.has_weights:
            message += tr(" The last good checkpoint is kept in {path}.", path=self.folder.path)
        message = tr("{message} Train again with a lower learning rate, by --set lr=RATE.", message=message)
        raise TrainingFailed(message, [*self.state.history, *self.unchecked])

    def _elapsed(self) -> float:
        return time.perf_counter() - self.started

    def _elapsed_by_slowest(self) -> float:
        """The processes must agree on the time, or they would not take the same number of steps."""
        return self.group.largest(self._elapsed())[0]
