import subprocess

import imageio_ffmpeg
import pytest

# Frame n shows the eight bits of n as stripes across its lower half. Its upper half is grey at
# level 20 + n, but for a white corner at the left.
LUMA = "if(gte(Y,32),255*mod(floor(N/pow(2,floor(X/12))),2),if(lt(X,16)*lt(Y,16),255,20+N))"
PICTURE = f"color=s=96x64:r=10:d=10,geq=lum='{LUMA}':cb=128:cr=128"
# Second n is a tone of 200 + 100n Hz, in the centre channel of 5.1.
SOUND = "aevalsrc='0|0|0.5*sin(2*PI*(200+100*floor(t))*t)|0|0|0':c=5.1:s=48000:d=10"


@pytest.fixture(scope="session")
def make(tmp_path_factory):
    """make(name, *arguments) runs ffmpeg and returns the path of its output."""
    folder = tmp_path_factory.mktemp("media")

    def run(name, *arguments):
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y", *map(str, arguments)]
        subprocess.run([*command, folder / name], check=True)
        return str(folder / name)

    return run


@pytest.fixture(scope="session")
def recording(make):
    """Ten seconds in which every frame and every second can be told from the others."""
    inputs = ["-f", "lavfi", "-i", PICTURE, "-f", "lavfi", "-i", SOUND]
    coding = ["-qp", 4, "-x264-params", "keyint=20:scenecut=0:b-adapt=0", "-aac_coder", "fast"]
    return make("recording.mp4", *inputs, *coding, "-movflags", "faststart")
