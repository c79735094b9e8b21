"""The reader of users' tables, and the schemas and writers of the output tables."""
