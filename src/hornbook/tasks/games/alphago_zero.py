"""AlphaGo Zero's task: it is given only a game's rules, and is scored by a match."""

from hornbook.data.games.rules import GameRules
from hornbook.engine.learner import Learner, Metrics
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.games.self_play import SelfPlay
from hornbook.tasks.games.settings import AlphaGoZeroSettings, GameFacts
from hornbook.tasks.games.task import EVEN_SCORE, GamePlaying


class AlphaGoZeroPlaying(GamePlaying[GameRules, AlphaGoZeroSettings]):
    """The network learns by self-play."""

    headline = "score"
    baseline_name = "rollout search"

    def prepare(self, train: GameRules) -> GameFacts:
        return self.encoder.fit(train.game.name)

    def learner(self, train: GameRules, val: GameRules) -> Learner:
        return SelfPlay(self)

    def evaluate(self, data: GameRules) -> Metrics:
        if data.game.name != self.schema["game"]:
            raise HornbookError(
                tr("This run has learnt {game}, and cannot play {name}.", game=self.schema["game"], name=data.game.name)
            )
        return self.play_match()

    def baseline(self, train: GameRules, val: GameRules) -> Metrics:
        return {"score": EVEN_SCORE}
