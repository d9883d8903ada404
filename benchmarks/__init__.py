"""Each case times m3hg and a plainly written baseline in one run. See docs/speed.md."""
