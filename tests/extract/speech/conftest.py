import wave

import numpy as np
import pytest

RATE = 16_000


@pytest.fixture
def record(tmp_path):
    """Write channels of samples as a WAV file."""

    def record(name, *channels):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        with wave.open(str(path), "wb") as file:
            file.setparams((len(channels), 2, RATE, 0, "NONE", ""))
            file.writeframes((np.column_stack(channels) * 32767).astype("<i2").tobytes())
        return path

    return record


@pytest.fixture(scope="session")
def hum():
    """A steady note with overtones."""

    def hum(hertz, seconds=1.0, level=0.1):
        phase = 2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE
        return level * sum(np.sin(n * phase) / n for n in range(1, 6))

    return hum


@pytest.fixture(scope="session")
def call(real_data):
    """The samples of a real phone call between two people."""
    with wave.open(str(real_data / "speakers" / "sample.wav")) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768
