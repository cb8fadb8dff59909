"""Read timings that were made elsewhere. Start with `files.py`."""
