"""Rebuilds the shipped models. The default's word table needs the neural extra."""
