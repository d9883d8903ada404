"""Plumbing that several packages share."""
