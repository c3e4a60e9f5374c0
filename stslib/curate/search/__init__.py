"""Finds the texts that say the same: vectors give candidates, and the pair model judges them."""
