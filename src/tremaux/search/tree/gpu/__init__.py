"""Counting on a CUDA GPU. `walk` is the job, and imports Numba only when it is used.

walk     a `Walk` that sends its slices to the GPU, and to the CPU after a doubt
engine   cuts a task into batches that the card can finish within a slice
card     runs one batch to its end, by launches on rows that stay on the card
threads  what each thread does in a launch
program  a problem's hooks in the form that those threads call
"""
