"""Rebuilds the learned word table and the default model. Needs the neural extra."""
