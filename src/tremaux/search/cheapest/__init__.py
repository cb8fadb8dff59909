"""The cheapest path to a solution. Read `costs`, and then `astar`.

costs                 what the hooks say of a step, and what is known of the answer so far
astar, beam, idastar  a method each. The first two begin with the Python that defines their answer
astar_kernel,         the same in the Python that compiles, on the table of `states`
beam_kernel, marks
asking                the job, and what `auto` chooses
"""
