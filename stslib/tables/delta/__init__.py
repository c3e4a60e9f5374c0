"""What touches a Delta table's log: reading its commits, and the two committers that make ours."""
