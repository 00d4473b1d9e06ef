"""The mathematics only: each model is usable with no other part of Hornbook.

The names are listed in `__init__.pyi`, and each is imported on first use, so that a classical model loads no torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
