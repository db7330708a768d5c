"""A first line through five points: by hand, by grid search and by gradient descent."""

import fitline
from fitline import plots, teaching

hours = [1, 2, 3, 4, 5]
marks = [2, 4, 5, 4, 5]

# The sums that give the slope and the intercept exactly.
print(teaching.worked_line(hours, marks), end="\n\n")

# No algebra: try many lines, and keep the one with the least squared error.
grid = teaching.grid_search(hours, marks, slopes="0:1.2:0.05", intercepts="0:5:0.1", metric="mse")
print(grid, end="\n\n")

# No grid: start from a flat line, and keep stepping downhill.
descent = teaching.gradient_descent(hours, marks)
print(descent, end="\n\n")

# All three find the line that fitline.line gives in one call.
line = fitline.line(hours, marks)
print(f"{line.equation}, so 3.5 hours should earn {line.predict(3.5):.1f} marks.")

plots.plot_line(line, hours, marks, new=3.5).savefig("first-line.png")
plots.plot_loss_surface(grid, descent).savefig("first-line-loss.png")
print("Wrote first-line.png and first-line-loss.png.")
