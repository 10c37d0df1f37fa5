"""Simulated robots and worlds, for the demo, the tests and the benchmarks."""
