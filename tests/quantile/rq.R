# Writes rq.json. From this folder: Rscript rq.R
library(quantreg)
cars <- read.csv("../../examples/auto-mpg.csv", na.strings = "?")
cars$w <- cars$acceleration / 7
new <- data.frame(weight = 3000, year = 1978, acceleration = 15, origin = "Japan")

case <- function(formula, tau, weighted = FALSE) {
  cars$used <- if (weighted) cars$w else 1
  fit <- rq(as.formula(formula), tau, cars, weights = used)
  found <- summary(fit, se = "nid", covariance = TRUE)
  alone <- rq(mpg ~ 1, tau, cars, weights = used)
  loss <- function(r) weighted.mean(r * (tau - (r < 0)), cars$used)
  list(
    formula = formula, quantile = tau, weighted = weighted, coef = unname(coef(fit)),
    p_value = unname(found$coefficients[, 4]), covariance = found$cov, loss = loss(resid(fit)),
    pseudo_r_squared = 1 - loss(resid(fit)) / loss(resid(alone)),
    interval = as.vector(predict(fit, new, interval = "confidence", se = "nid"))
  )
}

jsonlite::write_json(list(
  case("mpg ~ weight + year", 0.5),
  case("mpg ~ weight + year + origin", 0.9),
  case("mpg ~ weight + year + origin", 0.25, weighted = TRUE),
  case("mpg ~ 0 + weight + acceleration", 0.75)
), "rq.json", digits = NA, auto_unbox = TRUE)
