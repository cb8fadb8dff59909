"""The state graph: a search that explores each distinct state once. Read `python` first.

python             the graph in dicts, which defines each answer; `graph` has what it shares
compiled           the same graph in machine code, with the memory of `workspace`
table, cells,      what kernels work on: the table of states, numbers of any size, and children
expanding
depth/             the questions that go depth first, with all states in memory and on one core
rounds/            those that go a layer at a time, on any number of cores, disks and machines
exploring          the job that puts a question to one of these
"""
