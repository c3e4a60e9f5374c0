"""Tells what an input holds, and reads any range of it as Arrow batches."""
