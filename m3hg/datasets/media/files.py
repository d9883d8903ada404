"""Finding media files by name. Nothing here opens one."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from m3hg.datasets.corpora import meld
from m3hg.datasets.transcripts import cells
from m3hg.datasets.transcripts.mentions import Episode
from m3hg.errors import M3hgError

_VIDEO = ".mp4 .mkv .mov .webm .avi .m4v .mpg .mpeg .wmv .flv .ts .mts .m2ts .3gp .ogv"
_AUDIO = ".wav .flac .mp3 .m4a .aac .ogg .oga .opus .wma .aif .aiff .amr .ac3 .caf .mka"
MEDIA_SUFFIXES = (*_VIDEO.split(), *_AUDIO.split())  # best first: a video has both streams


def is_media(path: Path) -> bool:
    """Whether a file is audio or video by its name, and not one of macOS's hidden copies."""
    return path.suffix.lower() in MEDIA_SUFFIXES and not path.name.startswith(".")


def media_in(folder: Path) -> list[Path]:
    """The media files directly in a folder."""
    return sorted(filter(is_media, folder.glob("*")))


def media_under(folder: Path, without: Collection[str] = ()) -> list[Path]:
    """The media files at any depth, except in the subfolders named in `without`."""
    files: list[Path] = []
    seen = {folder.resolve()}  # large corpora are often linked in, and links can loop
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        files += filter(is_media, (Path(parent, name) for name in names))
        wanted = [name for name in subfolders if name not in without and not name.startswith(".")]
        targets = {Path(parent, name).resolve(): name for name in wanted}
        subfolders[:] = [name for target, name in targets.items() if target not in seen]
        seen.update(targets)
    return sorted(files)


class MediaIndex:
    """Media files by their names, whatever the letter case and extension."""

    def __init__(self, root: Path, files: Iterable[Path]) -> None:
        self.root = root
        self.files = list(files)
        self.has_meld_folders = self.has_episodes = False
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for file in self.files:
            names = {_key(file.stem)}
            if meld.CLIP_NAME.fullmatch(file.stem) and (split := self._split_of(file)):
                names.add(meld.qualified(file.stem, split))
                self.has_meld_folders = True
            if episode := Episode.named(file.stem):
                names.add(_key(episode.path))
                self.has_episodes = True
            for name in names:
                self._by_name[name].append(file)

    def __contains__(self, name: object) -> bool:
        return _key(str(name)) in self._by_name

    def find(self, name: str) -> Path | None:
        """The one file of that name, the nearest to the root if there are several."""
        files = self._by_name.get(_key(name))
        if not files:
            return None
        best, *others = sorted(
            files, key=lambda file: (len(file.parts), MEDIA_SUFFIXES.index(file.suffix.lower()))
        )
        for other in others:
            is_as_near = len(other.parts) == len(best.parts)
            if is_as_near and (other.parent, other.stem) != (best.parent, best.stem):
                raise M3hgError(
                    f"{self.root}: both {best.relative_to(self.root)} and "
                    f"{other.relative_to(self.root)} could be {name!r}. "
                    "Pass --media with a folder that holds only one."
                )
        return best

    def expect(self, name: str) -> Path:
        """The file of that name or, if it is missing, where it should be."""
        suffix = self.files[0].suffix if self.files else MEDIA_SUFFIXES[0]
        return self.find(name) or self.root / f"{name}{suffix}"

    def _split_of(self, file: Path) -> str | None:
        folders = (self.root.name, *file.relative_to(self.root).parts[:-1])
        return next(filter(None, map(cells.split_in, reversed(folders))), None)


def _key(name: str) -> str:
    return (name.lstrip("0") or "0") if name.isdecimal() else name.casefold()  # 001.wav is turn 1
