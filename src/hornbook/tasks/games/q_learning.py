"""Control in a grid world. A step of training is one episode, and the score is the greedy policy's exact return."""

import re
import unicodedata
from collections.abc import Sequence
from functools import partial
from random import Random
from typing import TYPE_CHECKING, Any

from hornbook.data.games.maps import GridMap, read_map
from hornbook.engine.learner import Arrays, Learner, Metrics, Validation
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.kernels.blocks import Array
from hornbook.models.games.q_learning import QLearning
from hornbook.models.games.value_iteration import policy_evaluation, random_policy, value_iteration
from hornbook.symbolic.games.grid_world import ACTIONS, EXAMPLE, GridWorld
from hornbook.tasks.common.encoder import Encoder
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.common.reader import Reader
from hornbook.tasks.common.splitting import Splitter
from hornbook.tasks.common.task import Task
from hornbook.tasks.games.settings import QLearningSettings

if TYPE_CHECKING:
    from hornbook.report.page import Section

_CELL = re.compile(r"\(?\s*([0-9]{1,4})[\s,]+([0-9]{1,4})\s*\)?")


class MapSplitter(Splitter[GridMap]):
    """There is nothing to hold out, because a Q-table belongs to one map."""

    def hold_out(self, data: GridMap) -> tuple[GridMap, GridMap]:
        data.notes.say(tr("The policy is scored on the map on which it learns, with no exploration."))
        return data, GridMap(data.text)

    def overlap(self, train: GridMap, val: GridMap) -> None:
        return None


class MapReader(Reader[GridMap, QLearningSettings]):
    """Reads the map of a grid world."""

    def sample(self) -> GridMap:
        return read_map(EXAMPLE, None)

    def read(self, source: object, encoding: str | None) -> GridMap:
        return source if isinstance(source, GridMap) else read_map(source, encoding)

    @property
    def splitter(self) -> MapSplitter:
        return MapSplitter(self.settings, self.setup.seed)


class Episodes(Learner):
    """Each step is one episode. The learning rate falls to zero, which averages away the chance in the moves."""

    def __init__(self, agent: QLearning, world: GridWorld, lr: float, seed: int, validation: Validation) -> None:
        self.agent = agent
        self.world = world
        self.lr = lr
        self.seed = seed
        self.validation = validation

    def step(self, number: int, progress: float) -> Metrics:
        agent = self.agent
        agent.alpha = self.lr * (1 - progress)
        updates = agent.episode(self.world, Random(f"{self.seed} {number}"))
        errors = [abs(update.reward + agent.gamma * update.next_value - update.old) for update in updates]
        return {"td_error": sum(errors) / len(errors)}

    def state(self) -> Arrays:
        return {"q": self.agent.q}

    def restore(self, state: Arrays) -> None:
        self.agent.q = state["q"].copy()


class GridControl(Task[GridMap, QLearningSettings, Encoder[QLearningSettings]]):
    """The schema keeps the `map`, so that a saved run can predict without its file."""

    headline = "return"
    baseline_name = "random actions"
    model: QLearning

    def world(self, text: str | None = None) -> GridWorld:
        """The world of this map under the run's settings. By default it is the map that the run learns."""
        return GridWorld(text or self.schema["map"], self.settings.reward, self.settings.slip)

    def prepare(self, train: GridMap) -> GridWorld:
        self.schema["map"] = train.text
        return self.world()

    def build(self) -> None:
        self.model = self.construct(states=len(self.world().states), actions=len(ACTIONS))

    def initialise(self, train: GridMap, val: GridMap) -> None:
        self._world_like_its_own(val)

    def learner(self, train: GridMap, val: GridMap) -> Episodes:
        validation = Validation(partial(self.evaluate, val), monitor=None, checks=self.settings.checks)
        return Episodes(self.model, self.world(), self.settings.lr, self.setup.seed, validation)

    def evaluate(self, data: GridMap) -> Metrics:
        return self._score(self._world_like_its_own(data), self.model.greedy_policy())

    def baseline(self, train: GridMap, val: GridMap) -> Metrics:
        world = self.world(val.text)
        return self._score(world, random_policy(world))

    def _score(self, world: GridWorld, policy: Array) -> Metrics:
        return {"return": policy_evaluation(world, self.settings.gamma, policy).item(world.start)}

    def _world_like_its_own(self, data: GridMap) -> GridWorld:
        own = self.world()
        world = self.world(data.text)
        if (world.height, world.width) != (own.height, own.width):
            raise HornbookError(
                tr(
                    "This Q-table is for a map of {rows} rows and {columns} columns, and fits no other size.",
                    rows=own.height,
                    columns=own.width,
                )
            )
        return world

    def describe(self) -> str:
        world = self.world()
        return tr("a Q-table for a map of {rows} × {columns} cells", rows=world.height, columns=world.width)

    def findings(self) -> list[str]:
        world = self.world()
        optimal = value_iteration(world, self.settings.gamma)[world.start]
        return [tr("The optimal return is {value}, by value iteration on the map.", value=format(optimal, ".4g"))]

    def sections(self, train: GridMap, val: GridMap) -> "list[Section]":
        from hornbook.report.grid_world import draw_values, figure_size
        from hornbook.report.page import Figure
        from hornbook.report.plots import drawn

        world = self.world()
        plot = drawn(partial(draw_values, world=world, q=self.model.q), *figure_size(world))
        caption = tr("Each cell shows its best action, and is shaded by its largest Q. A wall is grey.")
        return [Figure(tr("The learnt policy"), plot, caption=caption)]

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        """Each input is a cell: S, or its row and its column. At a wall or a terminal cell the prediction is None."""
        world = self.world()
        states = [_state_named(world, item) for item in inputs]
        rows = [self.model.q[state] if world.is_open(state) else None for state in states]
        return Predictions(
            {
                "input": [world.name(state) for state in states],
                "prediction": [None if row is None else ACTIONS[row.argmax()] for row in rows],
                "value": [None if row is None else float(row.max()) for row in rows],
            }
        )

    def weights(self) -> Arrays:
        return {"q": self.model.q}

    def load_weights(self, weights: Arrays) -> None:
        if "q" not in weights or weights["q"].shape != self.model.q.shape:
            raise HornbookError(tr("The saved Q-table does not fit the run's map."))
        self.model.q = weights["q"].copy()


def _state_named(world: GridWorld, cell: object) -> int:
    text = unicodedata.normalize("NFKC", str(cell)).strip()
    if text.upper() == "S":
        return world.start
    match = _CELL.fullmatch(text)
    row, column = map(int, match.groups()) if match else (0, 0)
    if not (1 <= row <= world.height and 1 <= column <= world.width):
        raise HornbookError(
            tr(
                "{cell} is not a cell. Give S, or a row and a column from 1,1 to {rows},{columns}.",
                cell=repr(text[:40]),
                rows=world.height,
                columns=world.width,
            )
        )
    return (row - 1) * world.width + column - 1
