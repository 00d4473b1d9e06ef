"""Learning an embedding of faces from photos that are labelled with people. Both tasks of `face` build on this."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from hornbook.data.images.augment import erase
from hornbook.data.images.decode import Pixels
from hornbook.data.images.pictures import Pictures
from hornbook.data.images.unlabelled import Unlabelled
from hornbook.engine.descent import Batches, Items, Objective
from hornbook.engine.learner import Arrays, Learner, Metrics
from hornbook.engine.norms import settle_norms
from hornbook.i18n import tr
from hornbook.models.faces.embedder import FaceEmbedder, arcface_loss, triplet_loss
from hornbook.tasks.common.classification import Classes
from hornbook.tasks.common.network import NetworkTask
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.faces.augment import inference_views, random_lighting, random_warp
from hornbook.tasks.faces.drawing import draw_faces
from hornbook.tasks.faces.encoder import ALIGNER_PREFIX, FaceEncoder
from hornbook.tasks.faces.pairs import Floats
from hornbook.tasks.faces.pipeline import Face, FaceDetector
from hornbook.tasks.faces.settings import EmbeddingSettings, FaceFacts
from hornbook.tasks.images.backbones import build_on_backbone, fix_backbone, load_origin
from hornbook.tasks.images.reader import require_two_classes

_INFERENCE_BATCH_SIZE = 32
_FACES_A_PERSON = 4  # in a batch for the triplet loss


class FaceEmbedding(NetworkTask[Pictures, EmbeddingSettings, FaceEncoder]):
    """The model maps crops of faces to unit vectors. The schema holds the people of the training set as `classes`."""

    model: FaceEmbedder

    @property
    def classes(self) -> Classes:
        """The people who were trained on."""
        return Classes(self.schema)

    # The model

    def start_from(self, origin: AnyTask) -> None:
        fix_backbone(self, origin)

    def prepare(self, train: Pictures) -> FaceFacts:
        require_two_classes(train, train.labels)
        self.schema["classes"] = sorted(set(map(str, train.labels)))
        return self.encoder.fit_faces(train)

    def build(self) -> None:
        self.model = build_on_backbone(self, people=len(self.classes))
        with self.building():
            self.encoder.build_aligner()

    def example(self) -> tuple[Tensor, ...]:
        return (torch.zeros(1, self.settings.channels, self.settings.image_size, self.settings.image_size),)

    def weights(self) -> Arrays:
        return super().weights() | self.encoder.aligner_weights()

    def load_weights(self, weights: Arrays) -> None:
        super().load_weights({name: array for name, array in weights.items() if not name.startswith(ALIGNER_PREFIX)})
        self.encoder.load_aligner(weights)

    # Training

    def initialise(self, train: Pictures, val: Pictures) -> None:
        load_origin(self)
        self.encoder.initialise_aligner()
        self.encoder.crops(val)  # so that photos with no face are listed before training starts
        labels = self.encoder.crops(train).labels
        require_two_classes(train, labels)
        train.notes.say(
            tr("Training on {count:,} faces of {people:,} people.", count=len(labels), people=len(self.classes))
        )

    def learner(self, train: Pictures, val: Pictures) -> Learner:
        settings = self.settings
        faces = self.encoder.crops(train)
        people, _ = self.classes.targets(faces.labels)

        def load(items: Items, step: int) -> tuple[Tensor, Tensor]:
            settle_norms(self.model, step)
            warp = random_warp(torch.full((len(items),), settings.jitter), settings.image_size)
            images = warp.images(self.encoder.normalise.of(faces.pixels[items]))
            images = random_lighting(erase(images, 0.3))
            return images, torch.from_numpy(people[items]).to(images.device)

        def loss(batch: tuple[Tensor, Tensor]) -> Tensor:
            images, targets = batch
            embeddings = self.model(images)
            if settings.loss == "triplet":
                return triplet_loss(self.model.projected(embeddings), targets, settings.margin)
            return arcface_loss(self.model.cosines(embeddings), targets, settings.margin, settings.scale)

        batches = Batches.shuffled(len(people), settings.batch_size, self.setup.seed, load)
        if settings.loss == "triplet":
            batches = Batches(batches.per_epoch, _with_positives(batches.items, people, self.setup.seed), load)
        return self.descent([Objective(self.model, loss)], batches, lambda: self.validate(val))

    def validate(self, val: Pictures) -> Metrics:
        """The score that is reported during training."""
        return self.evaluate(val)

    # Use

    @torch.no_grad()
    def embed(self, crops: Any) -> Floats:
        """The embedding of each crop, (faces, size). It is the mean direction of several views of the face."""
        self.model.eval()
        embeddings = [np.empty((0, self.model.embedding_size), np.float32)]
        for start in range(0, len(crops), _INFERENCE_BATCH_SIZE):
            images = self.encoder.normalise.of(crops[start : start + _INFERENCE_BATCH_SIZE])
            of_views = torch.stack([self.model(view) for view in inference_views(images)])
            embeddings.append(F.normalize(of_views.sum(0)).cpu().numpy())
        return np.concatenate(embeddings)

    def annotate(self, image: Image.Image, rows: Sequence[Mapping[str, Any]]) -> Image.Image:
        return draw_faces(image, rows)

    def embed_photos(self, photos: Unlabelled, detector: FaceDetector | None = None) -> Predictions:
        """A row for each face in the photos, with its `input`, its `box` and its `embedding`."""

        def with_pixels(image: Image.Image, face: Face) -> tuple[Face, Pixels]:
            return face, face.crop.pixels(image, self.settings.image_size, self.settings.channels)

        found = Predictions({"input": [], "box": [], "embedding": []}, one_each=False)
        for name, faces in self.encoder.pipeline(detector).map_faces(photos, with_pixels, found.notes):
            found.columns["input"] += [name] * len(faces)
            found.columns["box"] += [np.round(face.box, 1).tolist() for face, _ in faces]
            found.columns["embedding"] += list(self.embed(np.array([pixels for _, pixels in faces])))
        return found


def _with_positives(items_of_step: Callable[[int], Items], people: Items, seed: int) -> Callable[[int], Items]:
    """Change a sampler so that each person in a batch comes with several faces. A triplet needs two of one person."""
    by_person = np.argsort(people, kind="stable")
    first_of_person = np.searchsorted(people[by_person], people)
    count_of_person = np.bincount(people)[people]

    def sample(step: int) -> Items:
        anchors = items_of_step(step)[::_FACES_A_PERSON].repeat(_FACES_A_PERSON)
        offsets = np.random.default_rng([seed, step]).integers(count_of_person[anchors])
        return by_person[first_of_person[anchors] + offsets]

    return sample
