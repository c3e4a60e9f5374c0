"""Models that score features of the words: recipes, regressors and the gater."""
