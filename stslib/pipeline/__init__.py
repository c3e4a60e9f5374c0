"""Work that any engine can run: pieces of inputs, tasks, workspaces and SQL."""
