"""The reader of visits tables: data.scores and progression.visits, in any layout."""
