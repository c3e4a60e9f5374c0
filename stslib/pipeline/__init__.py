"""The jobs that write tables. They plan, score and commit on any engine."""
