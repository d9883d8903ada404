"""Who feels what in a conversation, which turn caused it, and which words."""

__version__ = "0.1.0"
