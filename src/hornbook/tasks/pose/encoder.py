"""From annotated images to the square windows that a pose network is shown, with the joints in the skeleton's order."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hornbook.data.annotations.dataset import AnnotatedDataset, AnnotatedImage, Box
from hornbook.data.images.decode import Frame
from hornbook.data.pose.skeleton import Skeleton
from hornbook.data.pose.windows import Window
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.images.encoder import PictureEncoder
from hornbook.tasks.pose.settings import CPMSettings, PoseFacts, PoseSettings

MARGIN = 0.125  # A top-down window reaches beyond its person's box by this share of the box's longer side.


class PoseExample(NamedTuple):
    """A window of an image. The image's annotations are the people who are to be found in that window."""

    image: AnnotatedImage
    window: Window


class PoseEncoder(PictureEncoder):
    """For a bottom-up network, the window is the whole image.

    The schema adds the `skeleton`, its joints again as `classes`, and the user's `id` for the skeleton's class.
    """

    settings: PoseSettings

    @property
    def skeleton(self) -> Skeleton:
        """The joints and the limbs that the model knows."""
        return Skeleton(**self.schema["skeleton"])

    @property
    def input_frame(self) -> Frame:
        """How each window is decoded and resized."""
        return self.frame(self.settings.image_size, self.settings.image_size)

    def fit_poses(self, train: AnnotatedDataset) -> PoseFacts:
        """Fix the skeleton and the normalisation, and measure the people."""
        skeleton = Skeleton.of(train)
        self.settings.fill(mirror=bool(skeleton.counterparts))
        if self.settings.mirror and not skeleton.counterparts:
            raise HornbookError(
                tr("mirror needs each joint's opposite. Name joints as in left_eye and right_eye, or give flip_idx.")
            )
        self.schema.update(skeleton=asdict(skeleton), classes=skeleton.joints, id=train.ids.get(skeleton.label, 1))
        images = self.images(train)
        self.fit_windows(images)
        examples = self.examples(images)

        poses = relative_poses(examples)
        person_lengths = [np.ptp(pose[pose[:, 2] > 0, :2], axis=0).max() for pose in poses]
        limbs = poses[:, np.reshape(skeleton.limbs, (-1, 2)).astype(int)]  # (people, limbs, 2 ends, 3)
        limb_lengths = np.abs(limbs[..., 0, :2] - limbs[..., 1, :2]).max(2)
        has_both_ends = limbs[..., 2].all(2)
        return PoseFacts(
            **vars(self.fit(train.pictures.survey())),
            windows=len(examples),
            window_side=float(np.median([example.window.side for example in examples])),
            median_person=float(np.median(person_lengths)),
            long_limb=float(np.quantile([0, *limb_lengths[has_both_ends]], 0.99)),
        )

    def fit_windows(self, images: list[AnnotatedImage]) -> None:
        """Decide from the training images how the windows are cut."""

    def images(self, data: AnnotatedDataset) -> list[AnnotatedImage]:
        """Return the images with only the people of the model's skeleton, and with their joints in its order."""
        images = self.skeleton.align(data)
        if not any(annotation.has_pose for image in images for annotation in image.annotations):
            joints = self.schema["classes"]
            raise HornbookError(
                tr(
                    "Nobody in {origin} has the model's {count} joints labelled: {joints}...",
                    origin=data.origin,
                    count=len(joints),
                    joints=joints[:4],
                )
            )
        return images

    def examples(self, images: Iterable[AnnotatedImage]) -> list[PoseExample]:
        """Return the windows of labelled images."""
        return [PoseExample(image, self.whole_window(image)) for image in images]

    def whole_window(self, image: AnnotatedImage) -> Window:
        """Return the window that shows the whole image."""
        return Window.around((0, 0, image.width, image.height))


class TopDownPoseEncoder(PoseEncoder):
    """For a top-down network, each person has a window."""

    settings: CPMSettings

    def fit_windows(self, images: list[AnnotatedImage]) -> None:
        """Where each image is already a crop of one person, a box would only give away where the joints are."""
        are_alone = all(len(image.annotations) <= 1 for image in images)
        shares = [
            Window.around(person.box).side / max(image.width, image.height)
            for image in images
            for person in image.annotations
        ]
        self.settings.fill(window="picture" if are_alone and np.median(shares) > 0.5 else "box")

    def examples(self, images: Iterable[AnnotatedImage]) -> list[PoseExample]:
        examples = []
        for image in images:
            for person in image.annotations:
                if person.has_pose:
                    window = self.box_window(person.box) if self.settings.window == "box" else self.whole_window(image)
                    examples.append(PoseExample(replace(image, annotations=[person]), window))
        return examples

    def whole_window(self, image: AnnotatedImage) -> Window:
        """A model that was trained on boxes takes the whole image for one person's box."""
        if self.settings.window == "box":
            return self.box_window((0, 0, image.width, image.height))
        return super().whole_window(image)

    def box_window(self, box: Box) -> Window:
        """Return the window around a person's box."""
        return Window.around(box, MARGIN)


def relative_poses(examples: list[PoseExample]) -> NDArray[np.float64]:
    """Return every pose (people, joints, 3), with x and y as shares of its window's side."""
    poses = []
    for image, window in examples:
        for person in image.annotations:
            if person.has_pose:
                poses.append(
                    (np.array(person.keypoints) - [window.left, window.top, 0]) / [window.side, window.side, 1]
                )
    return np.array(poses)
