"""Whether to trust a fit, and what it says, as data and in words."""
