"""The machine level: `emitter` writes LLVM's instructions, and `machine` makes them callable."""
