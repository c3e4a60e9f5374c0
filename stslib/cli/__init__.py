"""The `sts` command, with a module for each job."""
