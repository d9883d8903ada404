"""Readers of transcripts, a module for each kind of file."""
