"""Models side by side, as a paper prints them: one grid of cells, and a printer for each format."""
