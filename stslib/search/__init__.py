"""Finds the rows that say the same, in stages: texts, cells, candidates, verdicts, matches."""
