"""The terrain-discovery command."""
