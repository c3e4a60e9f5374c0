"""Models that send their least certain pairs to a transformer."""
