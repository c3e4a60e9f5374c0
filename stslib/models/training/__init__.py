"""What training needs for any kind of model: labelled pairs, and cross-validation."""
