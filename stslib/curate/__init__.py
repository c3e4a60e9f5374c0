"""Cuts a scored table down to the rows worth keeping."""
