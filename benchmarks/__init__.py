"""Benchmarks. Run one with ./dev.sh benchmark NAME DATA."""
