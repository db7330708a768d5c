# Writes unbalanced.csv and expected.json. Run `Rscript expected.R` in this folder, with Debian's
# r-cran-car, r-cran-clubsandwich, r-cran-emmeans, r-cran-sandwich and r-cran-jsonlite.
suppressMessages({library(car); library(clubSandwich); library(emmeans); library(sandwich)})
set.seed(13)
sizes <- c(3, 4, 4, 5, 6, 7, 7, 8, 9, 11, 12, 14, 17, 23)
n <- sum(sizes)
d <- data.frame(school = rep(seq_along(sizes), sizes))
d$week <- sample(1:25, n, TRUE)
d$treated <- as.integer(d$school %in% c(2, 7, 12))
d$a <- sample(c("p", "q", "r"), n, TRUE, c(.5, .3, .2))
d$b <- sample(c("u", "v", "w"), n, TRUE, c(.2, .35, .45))
d$gappy <- ifelse(d$a == "p" & d$b == "u", "v", d$b)
d$x <- round(rnorm(n, 10, 3), 2)
d$z <- round(rnorm(n) + d$school / 7, 2)
d$w <- round(runif(n, .2, 3), 2)
d$y <- round(5 + .4 * d$x + .5 * d$z + (d$a == "q") * (1 + (d$b == "w")) + rnorm(14)[d$school] +
             rnorm(n) / sqrt(d$w), 2)
write.csv(d, "unbalanced.csv", row.names = FALSE, quote = FALSE)

anova_of <- function(table) {
  table <- table[!rownames(table) %in% c("(Intercept)", "Residuals"), ]
  list(term = rownames(table), df = table$Df, f = table$F, p_value = table$`Pr(>F)`)
}
summed <- function(formula, ...) {
  old <- options(contrasts = c("contr.sum", "contr.poly")); on.exit(options(old))
  do.call(lm, list(formula, d, ...))
}
cr2 <- function(m) {
  V <- vcovCR(m, d$school, type = "CR2")
  each <- coef_test(m, V)
  L <- matrix(0, 1, length(coef(m)), dimnames = list("", names(coef(m))))
  L[, c("x", "z")] <- c(2, -1)
  interval <- function(L) {
    estimate <- drop(L %*% coef(m)); std_err <- sqrt(drop(L %*% as.matrix(V) %*% t(L)))
    c(estimate, std_err, estimate + qt(c(.025, .975), Wald_test(m, L, V, test = "HTZ")$df_denom) * std_err)
  }
  joint <- Wald_test(m, constrain_zero(c("aq", "ar", "z")), V, test = "HTZ")
  term <- Wald_test(m, constrain_zero(c("aq", "ar")), V, test = "HTZ")
  lower <- sapply(c(1, 4), function(row) interval(model.matrix(m)[row, , drop = FALSE])[3])
  list(std_err = each$SE, df = each$df_Satt, p_value = each$p_Satt,
       one = interval(L),
       joint = c(joint$Fstat, joint$df_denom, joint$p_val),
       term = c(term$Fstat, term$df_denom, term$p_val), lower = lower)
}
tested <- function(m, hypothesis, ...) {
  found <- linearHypothesis(m, hypothesis, ...)
  c(found$F[2], found$`Pr(>F)`[2])
}
weighted <- lm(y ~ a * b + x + z, d, weights = w)
gappy <- lm(y ~ a * gappy + x, d, weights = w)
marginal <- joint_tests(gappy)
marginal <- marginal[marginal$`model term` %in% c("a", "gappy"), ]
plain <- lm(y ~ treated + x + z, d)
dummies <- lm(y ~ x + factor(school), d)
by_school <- coef_test(dummies, vcovCR(dummies, d$school, type = "CR2"), coefs = "x")
meat_of <- function(cluster) vcovCL(plain, cluster = cluster, type = "HC1", cadjust = FALSE)
two_way <- (meat_of(d$school) + meat_of(d$week) - meat_of(paste(d$school, d$week))) * 14 / 13
jsonlite::write_json(list(
  type_3 = anova_of(Anova(summed(y ~ a * b + a * x + z, weights = d$w), type = 3)),
  type_3_hc3 = anova_of(Anova(summed(y ~ a * b + a * x + z), type = 3, white.adjust = "hc3")),
  type_2_hc3 = anova_of(Anova(lm(y ~ a * b + a * x + z, d), type = 2, white.adjust = "hc3")),
  type_3_empty_cell = list(term = marginal$`model term`, df = marginal$df1, p_value = marginal$p.value),
  hypothesis = tested(weighted, "2*x - z + aq:bw = 1"),
  hypothesis_joint = tested(weighted, c("aq = ar", "(Intercept) + 10*x = 9")),
  hypothesis_hc3 = tested(weighted, c("aq = ar", "x = z"), vcov. = vcovHC(weighted, "HC3")),
  hypothesis_empty_cell = tested(gappy, "aq = ar", singular.ok = TRUE),
  nested_hc1 = tested(weighted, c("x = 0", "z = 0"), vcov. = vcovHC(weighted, "HC1")),
  nested_sum_hc1 = tested(weighted, "x = z", vcov. = vcovHC(weighted, "HC1")),
  nested_origin_hc1 = tested(plain, "(Intercept) = 0", vcov. = vcovHC(plain, "HC1")),
  cr2 = cr2(lm(y ~ treated + a + x + z, d)),
  cr2_weighted = cr2(lm(y ~ treated + a + x + z, d, weights = w)),
  cr2_dummies = c(by_school$SE, by_school$df_Satt),
  stata = sqrt(diag(vcovCL(plain, cluster = d$school, type = "HC1"))),
  two_way = sqrt(diag(two_way)),
  driscoll_kraay = sqrt(diag(vcovPL(plain, cluster = d$school, order.by = d$week, lag = 3, adjust = FALSE)))
), "expected.json", digits = NA, pretty = TRUE)
