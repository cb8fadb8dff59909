"""Make timings of a function or a program. `schedule` picks the sizes."""
