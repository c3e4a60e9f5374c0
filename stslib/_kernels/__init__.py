"""What compiled kernels are made of. docs/kernels.md says why it exists."""
