"""Fitting, inference, prediction and saving."""
