"""Turning the positions of a game into a network's input planes, and augmenting them by the board's symmetries."""

from collections.abc import Sequence
from functools import cached_property
from random import Random
from statistics import fmean
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hornbook.engine.descent import Items
from hornbook.engine.hardware import Hardware
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.symbolic.games.grid import AnyGrid, Grid
from hornbook.symbolic.games.record import GameRecord
from hornbook.symbolic.games.registry import find_game
from hornbook.tasks.common.encoder import Encoder
from hornbook.tasks.games.settings import GameFacts, GameSettings

Packed = NDArray[np.uint8]
"""The bitboards of some positions, as an array (positions, planes, bytes)."""

_RANDOM_GAMES = 10  # from which the length of a game is estimated


class BoardEncoder(Encoder[GameSettings]):
    """The schema holds the name of the `game`."""

    def fit(self, name: str) -> GameFacts:
        """Fix the game, and measure its size."""
        origin = self.setup.origin
        if origin and origin.schema["game"] != name:
            raise HornbookError(
                tr("Those weights have learnt {game}, not {name}.", game=origin.schema["game"], name=name)
            )
        self.schema["game"] = name
        start = GameRecord.new(self.game)
        rng = Random(0)
        unfinished = [start.with_random_moves(10 * self.game.points, rng) for _ in range(_RANDOM_GAMES)]
        return GameFacts(self.game.points, game_length=fmean(len(record.moves) + 1 for record in unfinished))

    @cached_property
    def game(self) -> AnyGrid:
        """The rules of the run's game, with its komi."""
        game = find_game(self.schema["game"], self.settings.komi)
        assert isinstance(game, Grid)
        return game

    @cached_property
    def packed_shape(self) -> tuple[int, int]:
        """The planes of one position, and the bytes of each."""
        return len(self.game.planes(self.game.start)), self.game.rows * self.game.stride // 8 + 1

    @cached_property
    def device(self) -> torch.device:
        """Where the network is."""
        return Hardware.choose(self.setup.device).device

    @cached_property
    def symmetries(self) -> Tensor:
        """Each symmetry of the board as a permutation of the moves: (symmetries, points + 1)."""
        return torch.tensor(self.game.symmetries(), device=self.device)

    def pack(self, states: Sequence[Any]) -> Packed:
        """Store positions compactly, at one bit for each point of each plane."""
        _, size = self.packed_shape
        planes = [plane.to_bytes(size, "little") for state in states for plane in self.game.planes(state)]
        return np.frombuffer(b"".join(planes), np.uint8).reshape(-1, *self.packed_shape)

    def unpack(self, packed: Packed) -> Tensor:
        """The planes (positions, planes, rows, columns), as bytes that are 0 or 1."""
        game = self.game
        bits = np.unpackbits(packed, axis=2, count=game.rows * game.stride, bitorder="little")
        planes = torch.from_numpy(bits).unflatten(2, (game.rows, game.stride))
        return planes[..., : game.columns].to(self.device)  # without the spare bit of each row

    def transform_boards(self, packed: Packed, symmetries: Items) -> Tensor:
        """A training batch (positions, planes, rows, columns), with each position under its numbered symmetry."""
        boards = self.unpack(packed)
        order = self.symmetries[torch.from_numpy(symmetries)][:, None, :-1]
        boards = boards.flatten(2).take_along_dim(order, dim=2).view(boards.shape)
        return boards.to(torch.float32, memory_format=torch.channels_last)

    def transform_moves(self, values: NDArray[Any], symmetries: Items) -> Tensor:
        """Reorder a value for each move, (positions, points + 1), to agree with `transform_boards`."""
        order = self.symmetries[torch.from_numpy(symmetries)]
        return torch.from_numpy(values).to(self.device, torch.float32).take_along_dim(order, dim=1)
