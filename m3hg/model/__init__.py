"""Stage 2: the M³HG network, its losses and its decoding."""
