"""The public corpora, a module each."""
