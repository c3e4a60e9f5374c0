"""Normalises, tokenises, tags and lemmatises whole batches of sentences."""
