"""The state graph: a search that explores each distinct state once.

layers, shortest,    a question each. `in_python` defines its answer, `kernel` is the same search in
counting, tallying,  the Python that compiles, and `in_machine_code` runs that and reads the answer
best
breadth_first,       the two ways round a graph, on which the kernels are built
depth_first
expanding, table,    what kernels work on: children, the table of states, and sums of any size
totals, shared
python, compiled     the graph in dicts and in machine code; `graph` has what they share
exploring            runs a question on one or the other
"""
