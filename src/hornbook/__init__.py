"""Hornbook: the landmark systems of a first AI course, one call from your own files.

The names are listed in `__init__.pyi`, and each is imported on first use.
"""

import lazy_loader

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name != "list"]  # a star import must not hide the built-in
