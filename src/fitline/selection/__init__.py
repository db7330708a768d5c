"""Choosing a model: cross-validation, degrees, penalties and predictors."""
