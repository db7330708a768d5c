"""Where a fit's numbers come from: the sums by hand, a search over a grid, and gradient descent."""

from fitline.teaching.descent import GradientDescent, gradient_descent
from fitline.teaching.grid import GridSearch, grid_search
from fitline.teaching.worked import WorkedLine, worked_line

__all__ = [
    "GradientDescent",
    "GridSearch",
    "WorkedLine",
    "gradient_descent",
    "grid_search",
    "worked_line",
]
