"""Tells a file's layout, and reads it without Spark."""
