"""The walk: a depth-first search of every node. `python` is its specification, so read it first.

folds      what each question makes of a node
engine     what runs a slice of the walk; `compiled/` and `gpu/` hold the fast engines
paths      many paths of integers, as compiled folds bring them back
chooser    which engine runs the next slice
walk       the job that a scheduler runs
cautious   that job, for hooks of which nothing is known yet
asking     runs a question from start to end
saving     a walk in a checkpoint, with its `witness`
sizing     the size of a tree, from a `stratified` sample of it; `estimating` adds the time
"""
