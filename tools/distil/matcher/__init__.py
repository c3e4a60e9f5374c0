"""Fits the networks of `join`. Nothing here reads `open/decisions`, which is only for measuring."""
