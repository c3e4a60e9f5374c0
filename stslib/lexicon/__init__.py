"""The word-similarity tables, one module per source."""
