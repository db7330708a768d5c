"""Results as text, HTML and Excel. Nothing here computes a statistic."""
