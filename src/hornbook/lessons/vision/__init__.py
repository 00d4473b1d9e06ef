"""The chapter on detection, segmentation, faces and pose."""

from hornbook.i18n import tr_noop
from hornbook.lessons.concept import Concept

TITLE = tr_noop("Detection, segmentation, faces and pose")

CONCEPTS: tuple[Concept, ...] = ()
