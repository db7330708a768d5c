"""Linear algebra on plain arrays; nothing here knows of names or files."""
