"""Python's built-in functions and containers, as compiled code has them. `allowed` lists them."""
