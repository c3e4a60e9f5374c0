"""The rules of `filter` and `clean`, their presets, and how they are applied to scored pairs."""
