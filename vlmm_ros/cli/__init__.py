"""The `vlmm` command: one module for each subcommand."""
