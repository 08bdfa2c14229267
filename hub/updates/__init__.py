"""Bundles, and rolling them out to groups of cameras."""
