"""What a transcript says of its media, before any file is looked for."""

import re
from dataclasses import dataclass

from m3hg.conversation import Clip

_EPISODE = re.compile(
    r"(?<![a-z])s(?:eason)?[ ._-]?(\d{1,2})[ ._-]*e(?:pisode|p)?[ ._-]?(\d{1,3})(?!\d)"
    r"|(?<![a-z\d])(\d{1,2})x(\d{2})(?!\d)"
)


@dataclass(frozen=True)
class Recording(Clip):
    """A file that the transcript says to cut by the turn's times."""


@dataclass(frozen=True)
class Episode(Clip):
    """The episode that a turn is from. It becomes a clip only if episode files are at hand."""

    @classmethod
    def named(cls, name: str) -> Episode | None:
        """The episode in a name such as `Friends_S1E4`, `friends.s01e04.720p` or `1x04`."""
        match = _EPISODE.search(name.lower())
        if not match:
            return None
        season, episode = (int(number) for number in match.groups() if number)
        return cls(f"S{season:02}E{episode:02}")
