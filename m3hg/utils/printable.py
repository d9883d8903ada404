"""Users' text, made safe to show."""

import re

# Control characters but the line feed, direction overrides, and halves of surrogate pairs.
UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object) -> str:
    """`value` as text of the same length that cannot steer a terminal."""
    return UNPRINTABLE.sub(lambda found: " " if found[0].isspace() else "\ufffd", str(value))
