"""What can be told from texts alone: tokens, tags, passages, flaws, and how two differ."""
