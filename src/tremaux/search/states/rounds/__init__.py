"""Questions that go through the state graph a layer at a time. Read `rule`, then `coordinator`.

A hash of its key sends each state to one *shard*. In a round, each shard merges the states that it
was sent, and sends their children on. Cores, disks, clusters and checkpoints then differ only in
where the shards are, and where the states wait on their way.

rule              what a question must say, and what it has found
questions         the rules of `layers`, `shortest`, `count` and `tally`
rounds            sets a question up, and saves it
coordinator       starts each round, and decides how many shards there are
pacing            whether several threads are worth their cost
homes             which shard a state goes to
site, bags        the shards of one machine, and the states that wait for them
barrier           lets threads go on to the next round by themselves
kernel, compiled  the work on one shard in machine code
python            the same in dicts, for hooks that do not compile
cluster           sites on the workers of Dask
recurrence        notices that states come back at other depths
"""
