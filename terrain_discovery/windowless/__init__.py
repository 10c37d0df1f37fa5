"""Windowless clustering (Giguère and Dudek, 2008) on plain arrays. Knows no robots."""
