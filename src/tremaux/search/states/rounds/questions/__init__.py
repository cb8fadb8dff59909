"""A `Rule` for each question. `sums` has both `count` and `tally`."""
