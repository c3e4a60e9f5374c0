"""Tells what each column holds, and which are the sentences or the labels."""
