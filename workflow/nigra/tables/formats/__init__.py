"""Readers of file formats, which reduce a file to text cells."""
