"""What every reader is told."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from m3hg.monitor import SILENT, Monitor

Columns = Mapping[str, str]  # our name -> the user's column, or "" to ignore ours


@dataclass(frozen=True)
class ReadOptions:
    """With `keep_going`, neither unusable labels nor one unusable conversation stop the rest."""

    columns: Columns = field(default_factory=dict)
    monitor: Monitor = SILENT
    keep_going: bool = False
