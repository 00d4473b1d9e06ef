"""Reading images with their captions, for the models that write captions and for those that draw from them."""

from hornbook.data.images.captioned_shapes import sample_captioned
from hornbook.data.images.captions import Captioned, caption_parts, read_captioned
from hornbook.i18n import tr_noop
from hornbook.tasks.common.reader import Reader
from hornbook.tasks.common.settings import SplitSettings
from hornbook.tasks.images.splitting import AnnotationSplitter


class CaptionReader(Reader[Captioned, SplitSettings]):
    """A data set may be split by its folders, or by its files of captions, such as `captions_train.json`."""

    def sample(self) -> Captioned:
        return sample_captioned()

    def read(self, source: object, encoding: str | None) -> Captioned:
        return read_captioned(source, encoding, part="val")

    @property
    def splitter(self) -> AnnotationSplitter:
        return AnnotationSplitter(self.settings, self.setup.seed)

    def read_parts(self, source: object, val: object, encoding: str | None) -> tuple[Captioned, Captioned | None]:
        train = self.sample() if source is None else read_captioned(source, encoding, part="train")
        parts = caption_parts(source)
        if val is None:
            val = parts.pop("val", None)
        for unused in sorted(parts.keys() - {"train"}):
            train.notes.skip(parts[unused].name, tr_noop("not the training or the validation set"))
        return train, None if val is None else self.read(val, encoding)
