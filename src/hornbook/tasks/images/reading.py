"""Reading one set of pictures, to classify them or to draw more."""

from hornbook.data.images.pictures import Pictures
from hornbook.data.images.reader import is_published_split, read_pictures, sample_pictures, unwrapped
from hornbook.errors import HornbookError
from hornbook.tasks.task import Task


class OnPictures(Task[Pictures]):
    def sample(self) -> Pictures:
        return sample_pictures()

    def read(self, source: object, encoding: str | None, part: str = "val") -> Pictures:
        """`part` chooses within a published set, such as MNIST."""
        return read_pictures(source, part, target=self.settings.get("target"), encoding=encoding)

    def hold_out(self, data: Pictures) -> tuple[Pictures, Pictures]:
        return data.held_out(self.setup.seed)

    def read_parts(self, source: object, val: object, encoding: str | None) -> tuple[Pictures, Pictures | None]:
        if is_published_split(source := unwrapped(source)):
            source, val = self.read(source, encoding, "train"), source if val is None else val
        train, given = super().read_parts(source, val, encoding)
        if "target" in self.settings and train.target is None:
            raise HornbookError(f"{train.origin} is not a table of paths and labels: leave out --target.")
        return train, given
