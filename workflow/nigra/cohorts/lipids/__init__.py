"""Lipidomics exports, and the clinical tables that go with them."""
