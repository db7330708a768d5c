"""Rows as a design matrix, whatever holds them.

Columns are shifted and scaled for accuracy, and laid out for speed. That is known here and below;
what leaves this package is in the data's own units.
"""
