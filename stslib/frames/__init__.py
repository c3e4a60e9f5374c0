"""The Python functions on frames in memory. None of them needs a JVM."""
