"""TSV, CSV and files of one text a line."""
