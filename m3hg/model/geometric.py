"""What we use of PyTorch Geometric, imported without its side effects.

On import it warns of its own use of TorchScript, and spends a second on loading transformers,
if it can, for a type alias. Stage 2 has no use for transformers.
"""

import sys
import warnings

_hidden = "transformers" not in sys.modules
if _hidden:
    sys.modules["transformers"] = None  # type: ignore[assignment]
try:
    with warnings.catch_warnings(action="ignore"):
        from torch_geometric.nn import GATConv, MessagePassing
        from torch_geometric.utils import softmax
finally:
    if _hidden:
        del sys.modules["transformers"]

__all__ = ["GATConv", "MessagePassing", "softmax"]
