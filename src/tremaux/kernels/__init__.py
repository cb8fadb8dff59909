"""Compiled inner loops for the subjects, and the cache that keeps them on disk."""
