"""Says which row of a reference table a text stands for, if any. `join` is built on it."""
