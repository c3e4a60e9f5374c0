"""From a path or a URI to bytes, and from those to records."""
