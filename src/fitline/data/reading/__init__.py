"""How tables are written: dialects, layouts, and the spellings of numbers and dates."""
