"""Whether to trust a fit."""
