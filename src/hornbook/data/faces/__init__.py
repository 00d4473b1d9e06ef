"""Faces in pictures: finding them, cutting them out, their landmarks, and the gallery of those enrolled."""
