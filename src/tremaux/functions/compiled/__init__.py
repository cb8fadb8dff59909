"""A whole function as machine code. Read `programs` first, then `code` and `inputs`."""
