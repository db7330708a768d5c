# Writes fixest.csv, with fixest 0.14.2. In an empty folder: python panels.py; Rscript fixest.R
library(fixest)
cases <- read.table(sep = ";", header = TRUE, strip.white = TRUE, text = "
panel;        formula;                            weights; errors
balanced;     y ~ x + z | worker;                 ;        iid
balanced;     y ~ x + z | worker + year;          ;        iid
balanced;     y ~ x + z | worker + year;          ;        hetero
balanced;     y ~ x + z | worker + year;          ;        worker
balanced;     y ~ x + z | worker;                 ;        town
balanced;     y ~ x + z | worker + year;          ;        worker year
balanced;     y ~ x * g + I(x^2) | worker + year; w;       town
unbalanced;   y ~ x + z | worker + firm;          ;        iid
unbalanced;   y ~ x + z | worker + firm;          w;       hetero
unbalanced;   y ~ x + z | worker + firm;          w;       worker firm
unbalanced;   y ~ x + z | worker + firm + year;   w;       worker
unbalanced;   y ~ x + z | worker + firm^year;     ;        firm
unbalanced;   y ~ x + z | firm^year + year;       ;        worker
disconnected; y ~ x + z | worker + firm;          ;        iid
disconnected; y ~ x + z | worker + firm;          ;        worker
disconnected; y ~ x + z | worker + firm + year;   w;       town
many;         y ~ x + z | worker + firm;          ;        worker
many;         y ~ x + z | worker + firm + year;   w;       firm
thin;         y ~ x + z | worker + firm;          ;        worker
thin;         y ~ x + z | worker + firm + year;   ;        town
")
found <- lapply(split(cases, seq_len(nrow(cases))), function(case) {
  data <- read.csv(paste0(case$panel, ".csv"))
  vcov <- case$errors
  if (!vcov %in% c("iid", "hetero")) vcov <- reformulate(strsplit(vcov, " ")[[1]])
  fit <- feols(as.formula(case$formula), data, vcov = vcov, fixef.tol = 1e-11, fixef.iter = 1e6,
               weights = if (case$weights == "w") data$w else rep(1, nrow(data)), notes = FALSE)
  joined <- function(values) paste(sprintf("%.13g", values), collapse = " ")
  cbind(case, n = nobs(fit), r2 = joined(r2(fit, c("r2", "ar2", "wr2"))),
        coef = joined(coef(fit)), se = joined(se(fit)), p = joined(pvalue(fit)))
})
write.csv(do.call(rbind, found), "fixest.csv", row.names = FALSE)
