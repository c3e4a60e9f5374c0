"""What people read: measures, plots, pages, and files of pairs to review."""
