"""Audio and video features of MELD-like clips: ours against a plain loop.

Both sides use ffmpeg for sound and decord for the same four frames, scaled while decoding, and the
default encoders, layer and pooling. The loop takes one clip at a time in float32, with every core,
and reads the layer from `output_hidden_states`, so it also runs the layers above. It is spared
Whisper's padding to 30 s, which the stock model insists on.
"""

from collections.abc import Callable
from pathlib import Path

import decord
import ffmpeg
import numpy as np
import timm
import torch
import transformers
from imageio_ffmpeg import get_ffmpeg_exe

from m3hg.conversation import Clip, Utterance
from m3hg.extract.audio import AudioEncoder
from m3hg.extract.loading import load_model, quiet_transformers
from m3hg.extract.media.features import encode_clips
from m3hg.extract.media.jobs import FRAMES, SAMPLE_RATE
from m3hg.extract.sources import DENSENET, WHISPER, EncoderSource, media_encoder
from m3hg.extract.video import VideoEncoder
from m3hg.utils.files import replacing

Case = Callable[[], np.ndarray]


def cases(device: torch.device, clips: int, folder: Path) -> tuple[Case, Case]:
    """Ours and the baseline, with models loaded. Each returns [clips, audio + video width].

    Clips already in `folder` are reused.
    """
    paths = [write_clip(folder.absolute(), number) for number in range(clips)]
    audio = EncoderSource.of(media_encoder("a", WHISPER, held=None))
    video = EncoderSource.of(media_encoder("v", DENSENET, held=None))
    return _ours(paths, device, audio, video), _plain_loop(paths, device, audio, video)


def write_clip(folder: Path, number: int) -> Path:
    """H.264 at 720p and 23.976 fps, with 5.1 AAC at 48 kHz, of 1.4 to 3.4 s."""
    path = folder / f"dia{number}_utt0.mp4"
    if not path.exists():
        seconds = 2.4 + (0, -0.5, 0.5, -1, 1)[number % 5]
        picture = f"testsrc2=s=1280x720:r=24000/1001,hue=h={37 * number}"
        voice = f"0.3*sin(2*PI*{120 + 7 * (number % 30)}*t*(1+t/9))*(1+sin(25*t))+0.02*random(0)"
        with replacing(path) as scratch:
            ffmpeg.output(
                ffmpeg.input(picture, format="lavfi"),
                ffmpeg.input(f"aevalsrc=0|0|{voice}|0|0|0:c=5.1:s=48000", format="lavfi"),
                str(scratch),
                format="mp4",
                t=seconds,
                vcodec="libx264",
                preset="veryfast",
                video_bitrate="2500k",
                acodec="aac",
            ).run(cmd=[get_ffmpeg_exe(), "-nostdin"], quiet=True, overwrite_output=True)
    return path


def _ours(
    paths: list[Path], device: torch.device, audio: EncoderSource, video: EncoderSource
) -> Case:
    encoders = {
        "a": AudioEncoder(audio.folder(), device, **audio.options),
        "v": VideoEncoder(video.folder(), device, **video.options),
    }
    turns = [Utterance(n, "", "", clip=Clip(str(path))) for n, path in enumerate(paths, 1)]
    return lambda: np.hstack(
        [
            np.vstack([rows.values for rows in column])
            for column in encode_clips(turns, encoders).values()
        ]
    )


def _plain_loop(
    paths: list[Path], device: torch.device, audio: EncoderSource, video: EncoderSource
) -> Case:
    with quiet_transformers():
        prepare = transformers.AutoFeatureExtractor.from_pretrained(audio.folder())
        speech = load_model(transformers.AutoModel, audio.folder()).encoder.to(device)
    vision = timm.create_model(f"local-dir:{video.folder()}", pretrained=True, num_classes=0)
    vision.to(device).eval()
    config = timm.data.resolve_model_data_config(vision)
    _, height, width = config["input_size"]
    mean, std = (torch.tensor(config[key], device=device)[:, None, None] for key in ("mean", "std"))

    def hear(path: Path) -> np.ndarray:
        mix = f"aresample={SAMPLE_RATE}:rematrix_maxval=1"
        command = ffmpeg.input(str(path)).output("pipe:", format="f32le", ac=1, af=mix)
        sound = np.frombuffer(command.run(cmd=get_ffmpeg_exe(), quiet=True)[0], np.float32)
        spectrum = prepare(sound, sampling_rate=SAMPLE_RATE, padding="longest", return_tensors="pt")
        steps = spectrum.input_features.shape[-1] // 2
        speech.config.max_source_positions = speech.embed_positions.num_embeddings = steps
        even = spectrum.input_features[..., : 2 * steps].to(device)
        states = speech(even, output_hidden_states=True).hidden_states
        return states[len(speech.layers) // 2][0].mean(0).cpu().numpy()

    def see(path: Path) -> np.ndarray:
        reader = decord.VideoReader(str(path), width=width, height=height)
        rate = reader.get_avg_fps()
        times = ((np.arange(FRAMES) + 0.5) / FRAMES * len(reader) / rate).round(2)
        frames = torch.from_numpy(reader.get_batch((times * rate).astype(int)).asnumpy()).to(device)
        return vision((frames.permute(0, 3, 1, 2) / 255 - mean) / std).mean(0).cpu().numpy()

    @torch.inference_mode()
    def run() -> np.ndarray:
        return np.stack([np.hstack([hear(path), see(path)]) for path in paths])

    return run
