"""What a formula asks of a table, what is learned from its rows, and their encoding."""
