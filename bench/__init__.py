"""The benchmarks. `scripts/bench` runs them: driver/ is what they share, and suites.py lists the suites."""
