"""AlphaGo: learn to imitate good players, improve on them by practice, learn to judge a position, and search with both.

1. A policy network learns to predict the moves of recorded games.
2. A copy of it plays, and by policy gradient makes the moves of its wins likelier and those of its losses less so.
3. A value network learns to predict who wins when that stronger player plays itself.
4. Tree search takes its priors from the first policy, which considers more moves than the second does. It judges a new
   position by a mix of the value network and a rollout.

Silver et al., "Mastering the Game of Go with Deep Neural Networks and Tree Search", 2016.

Departures: the networks are residual, and see 8 planes and not 48. Rollouts are random but for filling no eyes, where
the paper learnt a fast policy. The pool of opponents in step 2 holds two: the imitator and the player as it now is. Its
baseline is the mean result for the colour. The value network starts from the player's tower, and sees every position of
a game once, where the paper kept one position a game and saw it often.
"""

from torch import Tensor, nn

from hornbook.models.games.towers import Policy, Value, tower


class AlphaGo(nn.Module):
    def __init__(self, planes: int = 48, points: int = 361, width: int = 192, blocks: int = 6) -> None:
        super().__init__()
        self.imitator = nn.Sequential(tower(planes, width, blocks), Policy(width))
        self.player = nn.Sequential(tower(planes, width, blocks), Policy(width))
        self.judge = nn.Sequential(tower(planes, width, blocks), Value(width, points))

    def forward(self, boards: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, planes, rows, columns) to logits (batch, points + 1), the last for a pass, and values (batch,)."""
        return self.imitator(boards), self.judge(boards)
