"""Speed and memory of real processes, as ratios from one run. See docs/performance.md."""
