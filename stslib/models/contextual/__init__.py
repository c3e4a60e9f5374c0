"""The papers' method on words in context, from a small transformer."""
