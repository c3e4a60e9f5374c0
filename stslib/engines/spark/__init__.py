"""The engine for a cluster, and the job that builds a lexicon."""
