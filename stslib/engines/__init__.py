"""The two engines that run a job's tasks and SQL: this machine, and Spark."""
