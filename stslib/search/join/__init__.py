"""The stages of `join`, which finds each left row's best match in the right table."""
