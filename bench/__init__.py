"""The benchmarks. `scripts/bench` runs them: driver/ is what they share, and each suite has a suite.py."""
