"""The kinds of value that compiled code holds, and the operations of each. Read `values` first."""
