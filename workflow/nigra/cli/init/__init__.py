"""`nigra init`: from files and directories to a commented configuration."""
