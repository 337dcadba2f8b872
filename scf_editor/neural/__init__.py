"""The field as a torch module, and fills by networks that the user supplies.

Only `layer` and `runner` import torch, and they load on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"layer": ["FieldLayer"]})
