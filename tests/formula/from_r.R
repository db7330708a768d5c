# Writes from_r.json, with R 4.2.2: Rscript from_r.R
library(splines)
set.seed(1)
rows <- function(n, reach) {
  x <- round(runif(n, 1 - reach, 9 + reach), 3)
  data.frame(
    x = x, far = 1e9 + x, z = round(runif(n, 1, 5), 2),
    tied = pmax(round(x / 2), 1) + (x > 8) * round(runif(n), 1),
    g = sample(c("north", "south", "west"), n, TRUE), h = sample(c("a", "b"), n, TRUE),
    d = as.Date("2019-01-01") + round(x * 120),
    t = as.POSIXct("2021-03-01", tz = "UTC") + 3600 * sample(c(0, 7, 13, 23), n, TRUE) +
      86400 * sample(0:40, n, TRUE)
  )
}
train <- rows(90, 0)
train$y <- round(with(train, 9 + sin(x) + z + (g == "west") + rnorm(90, 0, 0.3)), 3)
new <- rows(12, 3)
part <- function(v, code) as.numeric(format(v, code))
days <- c("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")

# Each name is fitline's spelling. The value is R's, where that differs.
formulas <- c(
  "ns(x)" = "", "ns(x, 4)" = "", "ns(x, df=2) + z" = "", "ns(x, df=9)" = "",
  "ns(x, knots=c(3, 5, 7), Boundary.knots=c(2, 8))" = "",
  "ns(x, knots=[6, 3])" = "ns(x, knots=c(6, 3))", "ns(x, knots=4)" = "",
  "ns(x, df=5, Boundary.knots=c(2, 8))" = "", "0 + ns(x, df=5, intercept=TRUE)" = "",
  "0 + ns(x, df=2, intercept=TRUE)" = "", "ns(far, df=7)" = "", "ns(d, df=5)" = "",
  "ns(d, knots=c('2020-03-01', '2021-01-01'))" = "ns(d, knots=c(18322, 18628))",
  "ns(x, knots=c(4, 4, 6))" = "", "ns(tied, 3)" = "", "ns(log(z), 3) * h" = "",
  "bs(x)" = "", "bs(x, df=7)" = "", "bs(x, df=4, degree=1)" = "", "bs(far, df=6, degree=2)" = "",
  "bs(x, knots=c(5, 5, 5), Boundary.knots=c(2, 8))" = "", "bs(x, df=7, degree=5)" = "",
  "0 + bs(x, df=6, intercept=TRUE)" = "", "bs(d, 5)" = "",
  "cut(x, c(-Inf, 3, 6, Inf))" = "", "cut(tied, c(1, 2, 3, 9), include.lowest=TRUE)" = "",
  "cut(tied, c(1, 2, 4, 9), right=FALSE)" = "", "z * cut(x, c(0, 4.56789, 10000))" = "",
  "cut(x, breaks=c(0, 5, 10), labels=c('low', 'high'))" = "",
  "cut(x, 4)" = "cut(x, c(min(train$x) - diff(range(train$x)) / 1000,
    seq(min(train$x), max(train$x), length.out=5)[2:4],
    max(train$x) + diff(range(train$x)) / 1000))",
  "g / x" = "", "g / h" = "", "g / h / z" = "", "(g + h) / x" = "", "h / (x + z)" = "",
  "h * z / x" = "", "x + pmax(x - 5, 0) + pmin(x, z, 3)" = "",
  "log2(z) + sin(2 * pi * x / 6) + cos(x)" = "", "I(x > 5) + I(tied <= 2) + I(tied == 3)" = "",
  "x * I(g == 'west')" = "", "I(g != 'north' & x >= 4 | z < 2)" = "",
  "d + I(d >= '2020-03-01')" = "", "x + offset(z)" = "", "offset(log(z)) + g + offset(x / 2)" = "",
  "offset(z)" = "", "0 + x + offset(2 * x)" = "",
  "d + month(d)" = "d + factor(month.abb[part(d, '%m')], month.abb)",
  "year(d) + quarter(d)" = "part(d, '%Y') + quarters(d)",
  "C(year(d)) + z" = "factor(part(d, '%Y')) + z",
  "weekday(t) + hour(t)" = "factor(days[part(t, '%u')], days) + factor(part(t, '%H'))",
  "sin(2 * pi * month(d) / 12) + I(weekday(t) >= 'Sat')" =
    "sin(2 * pi * part(d, '%m') / 12) + I(part(t, '%u') >= 6)"
)
cases <- Map(function(ours, theirs) {
  fit <- lm(as.formula(paste("y ~", if (theirs == "") ours else theirs)), train)
  predicted <- t(sapply(seq_len(nrow(new)), function(i) tryCatch(
    suppressWarnings(predict(fit, new[i, ], interval = "prediction")[1, ]),
    error = function(unseen_level) rep(NA_real_, 3)
  )))
  list(
    coef = I(unname(coef(fit))), levels = unname(lapply(fit$xlevels, I)),
    sigma = sigma(fit), fitted = unname(fitted(fit)[1:3]), predicted = unname(predicted)
  )
}, names(formulas), formulas)
text <- function(table) transform(table, d = format(d), t = format(t, "%Y-%m-%d %H:%M:%S"))
jsonlite::write_json(
  list(train = text(train), new = text(new), cases = cases), "from_r.json",
  dataframe = "columns", digits = I(17), auto_unbox = TRUE, na = "null"
)
