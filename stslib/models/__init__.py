"""Recipes, regressors, the gater, and saving and loading."""
