"""The chapter on generative models."""

from hornbook.i18n import tr_noop
from hornbook.lessons.concept import Concept

TITLE = tr_noop("Generative models")

CONCEPTS: tuple[Concept, ...] = ()
