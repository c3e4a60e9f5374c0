"""Outputs: files and Delta tables, their record and index, and the plan that keeps them current."""
