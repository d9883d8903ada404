"""What we use of PyTorch Geometric, imported without its side effects.

On import it compiles two pooling classes with `torch.jit.script`, which torch no longer has, and
spends a second on loading transformers, if it can, for a type alias. Stage 2 needs neither.
"""

import sys
import warnings
from unittest.mock import patch

import torch

_hidden = "transformers" not in sys.modules
if _hidden:
    sys.modules["transformers"] = None  # type: ignore[assignment]
try:
    with (
        patch.object(torch.jit, "script", lambda uncompiled: uncompiled, create=True),
        warnings.catch_warnings(action="ignore"),
    ):
        from torch_geometric.nn import GATConv, MessagePassing
        from torch_geometric.utils import softmax
finally:
    if _hidden:
        del sys.modules["transformers"]

__all__ = ["GATConv", "MessagePassing", "softmax"]
