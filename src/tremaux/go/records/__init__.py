"""Game records in SGF: read, replayed, checked and written. Read `record` first."""
