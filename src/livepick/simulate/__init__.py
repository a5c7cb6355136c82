"""Simulated microscopes for the demo, the tests and the benchmarks."""
