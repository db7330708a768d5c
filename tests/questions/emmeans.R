# Writes trial.csv and emmeans.json: Rscript emmeans.R
suppressMessages({library(emmeans); library(sandwich); library(jsonlite)})
set.seed(7)
n <- 120
d <- data.frame(
  a = sample(c("p", "q", "r", "s"), n, TRUE, c(4, 3, 2, 2)), b = sample(c("u", "v", "w"), n, TRUE),
  c = sample(c("no", "yes"), n, TRUE, c(2, 1)), k = sample(c(1, 5, 10), n, TRUE),
  two = sample(c(0, 3), n, TRUE, c(3, 1)), x = round(runif(n, 1, 9), 2), z = round(rnorm(n), 2),
  w = round(runif(n, 0.3, 3), 2))
d <- d[!(d$a == "s" & d$b == "w"), ]
d$plot <- paste0(d$a, d$b)
d$y <- round(20 + as.integer(factor(d$a)) * log(d$x) + (d$b == "v") + d$z + rnorm(nrow(d), 0, d$x / 3), 3)
write.csv(d, "trial.csv", row.names = FALSE, quote = FALSE)

ask <- function(kind, formula, column, by = NULL, at = list(), cov = NULL, type = "link") {
  model <- eval(bquote(lm(.(as.formula(formula)), d, weights = w)))
  given <- list(model, at = at, vcov. = if (is.null(cov)) vcov(model, FALSE) else vcovHC(model, cov))
  within <- setdiff(c(by, names(at)), if (kind != "slopes") column)
  if (kind == "slopes") {
    # emtrends takes a forward difference; Richardson's extrapolation removes its error.
    step <- function(h) do.call(emtrends, c(given, list(specs = within, var = column, delta.var = h)))
    found <- step(1e-4)
    found@linfct <- 2 * found@linfct - step(2e-4)@linfct
  } else {
    found <- do.call(emmeans, c(given, list(specs = column, by = if (length(within)) within)))
  }
  if (kind == "pairs") found <- pairs(found)
  table <- as.data.frame(summary(found, infer = TRUE, type = type))
  first <- match("SE", names(table)) - 1
  list(kind = kind, formula = formula, column = column, by = by, at = at, cov = cov,
       transformed = type == "link", labels = lapply(table[seq_len(first - 1)], as.character),
       estimate = table[[first]], std_err = table$SE, lower = table$lower.CL,
       upper = table$upper.CL, p_value = table$p.value)
}
cases <- suppressMessages(list(
  ask("means", "y ~ a * b + x", "a"),
  ask("means", "y ~ a * b + x", "a", by = "b"),
  ask("means", "y ~ a * c + b * two + log(x) + z", "a", cov = "HC3"),
  ask("means", "y ~ a * x + b + c", "a", by = c("b", "c"), at = list(x = c(2, 7))),
  ask("means", "y ~ a + b + factor(k) * poly(x, 2)", c("k", "a")),
  ask("means", "y ~ 0 + a + I(x * two)", "two"),
  ask("means", "y ~ a + a:b + x", "a"),
  ask("means", "y ~ a + a:b + c", "c"),
  ask("means", "y ~ a + plot + x", "a"),
  ask("means", "y ~ a + plot + x", "plot"),
  ask("means", "log(y) ~ a + x", "a"),
  ask("means", "log(y) ~ a + x", "a", type = "response"),
  ask("pairs", "y ~ a + b + x", "a"),
  ask("pairs", "y ~ a * b + x", "a"),
  ask("pairs", "y ~ a * b + x", "a", by = "b"),
  ask("pairs", "y ~ a * c + z", "a", by = "c", cov = "HC3"),
  ask("pairs", "y ~ a * c + z", "c", by = "a"),
  ask("pairs", "y ~ a * x", "a", at = list(x = c(2, 7))),
  ask("pairs", "y ~ a + a:b + x", "a"),
  ask("pairs", "y ~ b * c", c("b", "c")),
  ask("slopes", "y ~ a * x + b * x + z", "x", by = "a"),
  ask("slopes", "y ~ a * b * x", "x", by = "a"),
  ask("slopes", "y ~ a * log(x) + x:z + two * x", "x", by = "a", cov = "HC3"),
  ask("slopes", "log(y) ~ c * poly(x, 3) + sqrt(x):z", "x", by = "c", at = list(x = c(2, 7)))
))
writeLines(paste0("[\n", paste(sapply(cases, toJSON, digits = 13, na = "null", null = "null"), collapse = ",\n"), "\n]"), "emmeans.json")
