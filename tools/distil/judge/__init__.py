"""Fits the judge's networks. Nothing here reads `open/decisions`, which is only for measuring."""
