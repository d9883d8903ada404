"""The HDF5 feature store between the two stages."""

from m3hg.store.reader import Features, Store

__all__ = ["Features", "Store"]
