"""Pair features, one module per family. Every feature is symmetric in the two sentences."""
