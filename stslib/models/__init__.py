"""Graded scores from 0 to 5: the protocol of a model, and a folder for each kind."""
