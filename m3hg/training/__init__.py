"""Fitting stage 2 on a store, and using what was fitted."""
