"""Finds the items of a benchmark inside texts of any length."""
