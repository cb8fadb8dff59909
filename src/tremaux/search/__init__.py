"""From a problem's hooks to its answers. Read `hooks`, and then `tree/python.py`.

hooks         calls the user's methods, and names their mistakes
roots         gives each run a first state that no other run can spoil
surroundings  notices when hooks change something outside their state
tasks         names a part of the tree as plain data
replay        finds the states of a task again, by repeating the steps from the root
identity      tells whether a checkpoint belongs to this problem
choosing      when to compile, and for how wide an integer
encoding      writes a state as a few bytes, with `packing`; `shapes` reads them in Python
tree/         the walk, which visits every node
states/       the state graph, which visits each distinct state once
cheapest/     A*, beam search and IDA*, built on those two
"""
