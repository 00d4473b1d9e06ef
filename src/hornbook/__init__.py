"""Hornbook: the landmark systems of a first AI course, one call from your own files.

The names are listed in `__init__.pyi`, and each is imported on first use.
"""

import lazy_loader

_attribute, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name != "list"]  # a star import must not hide the built-in


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version(__name__)
    return _attribute(name)
