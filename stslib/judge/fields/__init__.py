"""Compares records field by field, and learns from the tables what each field is worth."""
