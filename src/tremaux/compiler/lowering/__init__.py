"""From syntax trees to LLVM's instructions. Read `statements` first, and then `expressions`."""
