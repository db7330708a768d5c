"""Linear regression from a messy table to a model you can trust."""

from fitline.errors import FitlineError, FitlineWarning

__version__ = "0.1.0"
__all__ = ["FitlineError", "FitlineWarning"]
