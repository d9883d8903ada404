"""ECSP as published (Guo et al. 2024): classify emotions, then read each turn for a span."""
