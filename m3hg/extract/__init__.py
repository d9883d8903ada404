"""Stage 1: run the encoders once and cache what they give."""
