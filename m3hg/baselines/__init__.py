"""What M³HG is compared with."""
