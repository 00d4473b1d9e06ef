"""Forecasting by a recurrent network, which reads each value beside the calendar and the value a season earlier."""

import numpy as np
import torch
from torch import Tensor

from hornbook.data.series.series import Floats, Indices, Series
from hornbook.engine.descent import Batches, Items, Objective
from hornbook.engine.learner import Learner, Metrics
from hornbook.errors import HornbookError
from hornbook.models.autoregression import ahead, lagged
from hornbook.tasks.forecast.forecasting import Forecasting, Inputs
from hornbook.tasks.network import NetworkTask

_CHECKED = 1000  # origins in a check during training


class RecurrentForecasting(Forecasting, NetworkTask[Series]):
    @property
    def channels(self) -> int:
        return 2 + self.schema["calendar_features"]

    def build(self) -> None:
        if self.settings.get("bidirectional"):
            raise HornbookError("A bidirectional network is for a sequence that is whole, so it cannot forecast.")
        self.model = self.construct(inputs=self.channels, tau=self.settings["tau"], horizon=self.settings["horizon"])

    def example(self) -> tuple[Tensor, ...]:
        return (torch.zeros(1, self.settings["tau"], self.channels),)

    def _sequences(self, past: Floats, inputs: Inputs, origins: Indices) -> Tensor:
        """The second channel ends with what followed this point of the last season."""
        tau, season = self.settings["tau"], self.settings["season"]
        earlier = lagged(inputs.values, origins - season + min(self.settings["horizon"], season), tau)
        earlier = earlier - earlier.mean(1, keepdims=True) * self.schema["drifts"]
        return self._tensor(np.dstack([past, earlier, lagged(inputs.calendar, origins, tau)]))

    def _tensor(self, values: Floats) -> Tensor:
        return torch.from_numpy(values.astype(np.float32)).to(self.hardware.device)

    @torch.no_grad()
    def standard_forecast(self, past: Floats, inputs: Inputs, origins: Indices) -> Floats:
        return self.model.eval()(self._sequences(past, inputs, origins)).cpu().double().numpy()

    def learner(self, train: Series, val: Series) -> Learner:
        settings, inputs, origins = self.settings, self.inputs(train), self.training_origins(train)
        readings, scored = self.standardised(train.values), self.scored_origins(val)
        checked = scored[np.linspace(0, len(scored) - 1, min(len(scored), _CHECKED)).astype(int)]

        def load(items: Items, step: int) -> tuple[Tensor, Tensor]:
            past, level = self.window(train, origins[items])
            future = ahead(readings, origins[items], settings["horizon"]) - level
            return self._sequences(past, inputs, origins[items]), self._tensor(future)

        def loss(batch: tuple[Tensor, Tensor]) -> Tensor:
            sequences, future = batch  # a step with no reading adds nothing
            return ((self.model(sequences).float() - future.nan_to_num()) * ~future.isnan()).square().mean()

        def score() -> Metrics:
            rmse = self.score(val, checked, self.forecast(val, checked))["rmse"]
            return {"loss": (rmse / self.schema["spread"]) ** 2, "rmse": rmse}

        batches = Batches.shuffled(len(origins), settings["batch_size"], self.setup.seed, load)
        share = len(checked) / len(scored)
        return self.descent([Objective(self.model, loss)], batches, score, share, keep_best=settings["patience"] > 0)
