"""What a file really holds, from ffmpeg's list of its packets. Nothing is decoded for this.

Headers alone will not do: a truncated file keeps its declared length, a browser's recording
declares none, and a stream-copied clip carries frames that are never shown.
"""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import ffmpeg
import imageio_ffmpeg

NO_TIME = -(2**63)  # AV_NOPTS_VALUE
DISCARDED = 0x4  # AV_PKT_FLAG_DISCARD
LOOK_AHEAD_SECONDS = 10.0  # to tell a pause between frames from the end of the file


class UnreadableError(Exception):
    """ffmpeg gave up. The message is its own reason."""


@dataclass
class Stream:
    """The packets of one stream, in seconds from the start of the file."""

    times: list[float]  # when each is shown, in order
    end: float
    hidden: int  # packets that are decoded but never shown


@dataclass
class Probe:
    """The first sound ("a") and picture ("v") of a file, over part of its length."""

    streams: dict[str, Stream]
    seek: int  # where to open the file; a whole second is a whole sample at any rate
    container: str
    declared: float | None  # the length that the header promises
    accountable: bool  # whether the probed streams have to fill that length
    pixels: int
    aspect: float  # width over height, as shown
    turned: bool  # whether the picture is stored rotated or mirrored

    @property
    def end(self) -> float:
        return max((stream.end for stream in self.streams.values()), default=0.0)


def open_at(path: str, seek: float, **options: Any) -> Any:
    """An ffmpeg input on one thread, with time 0 at `seek`. A playlist can name no URL."""
    if seek:
        options["ss"] = seek
    return ffmpeg.input(path, protocol_whitelist="file", threads=1, **options)


def run(output: Any) -> tuple[bytes, str]:
    """Run an ffmpeg command, and return what it wrote and what it logged."""
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-nostdin", "-hide_banner", "-nostats"]
    command += ["-loglevel", "level+info", "-filter_threads", "1"]
    try:
        written, log = output.run(cmd=command, capture_stdout=True, capture_stderr=True)
    except ffmpeg.Error as error:
        complaints = _complaints(error.stderr.decode(errors="replace"))
        raise UnreadableError(complaints[0] if complaints else "ffmpeg crashed") from error
    return written, log.decode(errors="replace")


def probe(path: str, start: float, end: float) -> Probe:
    """List the packets from the key frame before `start` to a little after `end`."""
    lead = 1
    while True:
        found = _survey_from(path, max(0, math.floor(start - lead)), end)
        video = found.streams.get("v")
        # A seek can overshoot: MPEG streams have no index, and MP4's is in order of decoding.
        if not (found.seek and video and video.times and video.times[0] > start):
            return found
        lead *= 4


def _survey_from(path: str, seek: int, end: float) -> Probe:
    source = open_at(path, seek)
    listing, log = run(
        ffmpeg.output(
            source["V:0?"],  # capital V leaves out cover art
            source["a:0?"],
            "pipe:",
            format="framecrc",
            c="copy",
            t=end - seek + LOOK_AHEAD_SECONDS,
        )
    )
    text = listing.decode()
    streams = {
        kind[0]: _stream(text, index, seek)
        for index, kind in re.findall(r"^#media_type (\d): (\w+)", text, re.M)
    }
    about_input, _, about_output = log.partition("[info] Output #0")
    size = re.search(r"^#dimensions 0: (\d+)x(\d+)\s+#sar 0: (\d+)/(\d+)", text, re.M)
    width, height, across, down = map(int, size.groups()) if size else (0, 0, 0, 0)
    aspect = (width or 1) / (height or 1) * (across / down if across and down else 1)
    rotation = re.search(r"rotation of (-?[\d.]+) degrees", about_output)
    if rotation and round(float(rotation[1])) % 180 == 90:
        aspect = 1 / aspect
    container = re.search(r"Input #0, (\w+)", about_input)
    # Subtitles or a second sound track may be what makes an intact file as long as it says.
    has_others = len(re.findall(r"^\[info\] +Stream #0:\d+\S*: ", about_input, re.M)) > len(streams)
    return Probe(
        streams,
        seek,
        container=container[1] if container else "",
        declared=_declared(about_input),
        accountable=not has_others or bool(_complaints(log)),
        pixels=width * height,
        aspect=aspect,
        turned=rotation is not None,
    )


def _stream(listing: str, index: str, seek: float) -> Stream:
    tick = float(Fraction(re.findall(rf"^#tb {index}: (\S+)", listing, re.M)[0]))
    packet = rf"^{index}, *(-?\d+), *(-?\d+), *(-?\d+), *\d+, \w+(?:, F=(\w+))?"
    times, final_duration, hidden = [], 0.0, 0
    for decoded_at, shown_at, duration, flags in re.findall(packet, listing, re.M):
        if int(flags or "0", 16) & DISCARDED:
            hidden += 1
            continue
        times.append(seek + tick * int(decoded_at if int(shown_at) == NO_TIME else shown_at))
        final_duration = tick * int(duration)  # durations follow the order of decoding
    return Stream(sorted(times), max(times, default=0.0) + final_duration, hidden)


def _declared(log: str) -> float | None:
    length = r"^\[info\]   Duration: (\d+):(\d+):([\d.]+)(?:, start: (-?[\d.]+))?"
    found = re.search(length, log, re.M)
    if not found or "Estimating duration from bitrate" in log:
        return None
    hours, minutes, seconds, start = (float(part or 0) for part in found.groups())
    # Some containers count their length from time 0, not from their first packet.
    return hours * 3600 + minutes * 60 + seconds - max(start, 0)


def _complaints(log: str) -> list[str]:
    return [line.strip(" .\r") for line in re.findall(r"\[(?:error|fatal)\] (.+)", log)]
