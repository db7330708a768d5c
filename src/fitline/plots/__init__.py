"""Plots of fitline's results. Each draws on the `ax` given, or on a new figure, and returns it."""

from fitline.plots.categories import plot_by_category
from fitline.plots.choices import plot_degrees, plot_penalty_error, plot_penalty_path
from fitline.plots.distributions import plot_boxes, plot_histograms, plot_normal
from fitline.plots.files import check_plot_path, save_plot
from fitline.plots.fits import kinds_of, plot_analysis, plot_line, strongest_predictors
from fitline.plots.losses import plot_loss_curve, plot_loss_surface
from fitline.plots.relations import plot_correlations, plot_exploration, plot_pairs
from fitline.plots.svg import inline_svg

__all__ = [
    "check_plot_path",
    "inline_svg",
    "kinds_of",
    "plot_analysis",
    "plot_boxes",
    "plot_by_category",
    "plot_correlations",
    "plot_degrees",
    "plot_exploration",
    "plot_histograms",
    "plot_line",
    "plot_loss_curve",
    "plot_loss_surface",
    "plot_normal",
    "plot_pairs",
    "plot_penalty_error",
    "plot_penalty_path",
    "save_plot",
    "strongest_predictors",
]
