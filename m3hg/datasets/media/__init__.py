"""Finding a turn's audio and video."""
