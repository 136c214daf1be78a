"""Stage 2: llvm-tblgen evaluates the files, and its dump becomes a table of records."""
