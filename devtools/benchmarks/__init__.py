"""Speed and memory of real processes, as ratios from one run. See docs/explanation/performance.md."""
