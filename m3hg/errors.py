"""The one exception that users are meant to see."""


class M3hgError(Exception):
    """Something the user can put right. The first line names the file, the place and the remedy."""
