"""AlphaGo's task: it learns from recorded games of Go, and is scored on held-out moves and by a match."""

from collections import Counter
from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional as F

from hornbook.data.games.records import GoGames
from hornbook.data.spacing import spaced_indices
from hornbook.engine.learner import Learner, Metrics, Validation
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.symbolic.games.go import Go, GoState
from hornbook.tasks.games.settings import AlphaGoSettings, GameFacts
from hornbook.tasks.games.stages import AlphaGoTraining
from hornbook.tasks.games.task import EVEN_SCORE, VALIDATION_SHARE, GamePlaying

_MOST_SCORED = 4096  # held-out moves
_SCORED_AT_ONCE = 256


class AlphaGoPlaying(GamePlaying[GoGames, AlphaGoSettings]):
    """`accuracy` and `policy_loss` measure how well the SL policy predicts the moves of held-out games."""

    headline = "accuracy"
    baseline_name = "the commonest move, and rollout search"

    def prepare(self, train: GoGames) -> GameFacts:
        komis = Counter(record.game.komi for record in train.games if isinstance(record.game, Go))
        self.settings.fill(komi=komis.most_common(1)[0][0])
        return replace(self.encoder.fit(train.board), recorded_moves=len(train.examples))

    def initialise(self, train: GoGames, val: GoGames) -> None:
        if val.board != train.board:
            raise HornbookError(
                tr(
                    "The training games are {board}, but the validation games are {val_board}.",
                    board=train.board,
                    val_board=val.board,
                )
            )
        super().initialise(train, val)

    def learner(self, train: GoGames, val: GoGames) -> Learner:
        def validate() -> Metrics:
            accuracy = self._score_policy(val, VALIDATION_SHARE)["accuracy"]
            return {"accuracy": accuracy, "score": self.play_match(VALIDATION_SHARE)["score"]}

        share = min(max(VALIDATION_SHARE, 2 / self.settings.simulations), 1)  # a move also has a fixed cost
        validation = Validation(validate, share, monitor=None, checks=self.settings.checks)
        return AlphaGoTraining(self, train.examples, validation)

    def evaluate(self, data: GoGames) -> Metrics:
        return self._score_policy(data) | self.play_match()

    def _score_policy(self, data: GoGames, share: float = 1.0) -> Metrics:
        states, moves = zip(*_scored_examples(data, share), strict=True)
        policy = self.frozen(self.model.sl_policy)
        batches = [states[start : start + _SCORED_AT_ONCE] for start in range(0, len(states), _SCORED_AT_ONCE)]
        logits = torch.cat([policy.logits(batch).cpu() for batch in batches])
        targets = torch.tensor(moves)
        accuracy = (logits.argmax(1) == targets).double().mean()
        return {"accuracy": accuracy.item(), "policy_loss": F.cross_entropy(logits, targets).item()}

    def baseline(self, train: GoGames, val: GoGames) -> Metrics:
        """Predict each move by how often it was played in training, with add-one smoothing."""
        counts = 1 + np.bincount([move for _, move in train.examples], minlength=self.encoder.game.points + 1)
        targets = np.array([move for _, move in _scored_examples(val)])
        accuracy = np.mean(targets == counts.argmax())
        loss = -np.log(counts[targets] / counts.sum()).mean()
        return {"accuracy": float(accuracy), "policy_loss": float(loss), "score": EVEN_SCORE}


def _scored_examples(data: GoGames, share: float = 1.0) -> list[tuple[GoState, int]]:
    """Evenly spaced positions with their moves: this share of as many as are ever scored."""
    count = max(1, round(share * min(len(data.examples), _MOST_SCORED)))
    return [data.examples[index] for index in spaced_indices(len(data.examples), count)]
