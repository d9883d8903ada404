"""Speech in a recording: its words, its speakers and their voices."""
