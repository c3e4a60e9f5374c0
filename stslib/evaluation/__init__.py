"""Measures, plots and the report page."""
