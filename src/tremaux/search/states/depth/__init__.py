"""Questions that go through the state graph depth first. `search` is the loop that they share.

Each other file is one question. Its `in_python` defines the answer, `kernel` is the same search in
the Python that compiles, and `in_machine_code` runs that and reads the answer.
"""
