"""Fits the judge. Nothing here reads `open/decisions`, which is only for measuring."""
