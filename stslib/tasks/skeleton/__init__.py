"""What the jobs share: they open their inputs, plan, work and write in one way."""
