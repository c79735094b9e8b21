"""Parsers of cell text: numbers, dates, codes and identifiers."""
