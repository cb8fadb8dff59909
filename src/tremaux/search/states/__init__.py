"""The state graph: one table of distinct states, each explored once."""
