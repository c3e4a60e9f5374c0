"""One module for each job. The command line, Python and Spark all run these."""
