"""The `sts` command, one module per job. Each imports its machinery only when it runs."""
