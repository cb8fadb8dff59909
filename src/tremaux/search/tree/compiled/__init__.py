"""The engines that run machine code. Importing this package loads LLVM."""
