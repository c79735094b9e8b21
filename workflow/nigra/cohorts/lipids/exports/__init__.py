"""Readers of the files that lipidomics instruments, services and repositories export."""
