"""The names that people bring from statsmodels, scikit-learn and R, and what to use instead."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

# Our own names are among the habits, since one result lacks some that another has.
_HABITS = {
    "print({model})": "summary summary2 glance",
    "{model}.coef": "coef params coef_ coefs coefficients",
    '{model}.coef["Intercept"]': "intercept intercept_",
    "{model}.std_err": "std_err bse se stderr std_errors",
    "{model}.t": "t tvalues tstat",
    "{model}.p_value": "p_value pvalues pvalue p_values",
    "{model}.conf_int()": "conf_int confint",
    "{model}.table()": "table tidy coeftable summary_frame",
    "{model}.covariance()": "covariance cov_params vcov",
    "{model}.r_squared": "r_squared rsquared r2 score",
    "{model}.adj_r_squared": "adj_r_squared rsquared_adj adj_r2",
    "{model}.n_obs": "n_obs nobs",
    "{model}.df_resid": "df_resid df_residual",
    "{model}.sigma": "sigma",
    "{model}.sigma ** 2": "scale mse_resid",
    "{model}.f.statistic": "fvalue fstatistic",
    "{model}.f.p_value": "f_pvalue",
    "{model}.f.df_num": "df_model",
    "{model}.log_likelihood": "log_likelihood llf logLik",
    "{model}.aic": "aic AIC",
    "{model}.bic": "bic BIC",
    '{model}.hypothesis("x = 0")': "hypothesis t_test f_test wald_test linearHypothesis",
    '{model}.predict(new, interval="prediction")': "predict get_prediction",
    '{model}.save("model.json")': "save",
    'fitline.table([{model}]).save("models.tex")': "as_latex to_latex etable stargazer",
    "fitline.f_test(smaller, {model})": "compare_f_test",
    'fitline.fit(formula, data, cov="HC3")': "get_robustcov_results HC3_se",
    '{analysis}.rows()["residual"]': "resid residuals",
    '{analysis}.rows()["fitted"]': "fittedvalues fitted fitted_values",
    '{analysis}.rows()["leverage"]': "hatvalues",
    '{analysis}.rows()["standardized"]': "rstandard",
    '{analysis}.rows()["studentized"]': "rstudent outlier_test",
    '{analysis}.rows()["cooks_distance"]': "cooks_distance",
    "{analysis}.rows()": "rows get_influence augment",
    "{analysis}.anova()": "anova anova_lm wald_test_terms",
    "{analysis}.vif()": "vif",
    "{analysis}.plot()": "plot",
    '{analysis}.report("report.html")': "report",
}
OURS = {habit: ours for ours, habits in _HABITS.items() for habit in habits.split()}


class KnowsHabits:
    """Answers another tool's name with an `AttributeError` that gives ours.

    A subclass says how to get a model and an analysis from it, and may have advice of its own.
    """

    _AS_MODEL: ClassVar[str] = "model"
    _AS_ANALYSIS: ClassVar[str] = "fitline.analyze(formula, data)"
    _OWN_ADVICE: ClassVar[Mapping[str, str | None]] = {}
    """None for a name that is only missing for now, as `coef_` is before a fit."""

    # A type checker that saw this would accept every misspelt attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            ours = self._OWN_ADVICE.get(name, OURS.get(name))
            if ours is None or hasattr(type(self), name):
                # Python's own error, or that of a property which failed.
                return object.__getattribute__(self, name)
            ours = ours.format(model=self._AS_MODEL, analysis=self._AS_ANALYSIS)
            # Without name=None, Python would add a guess of its own.
            raise AttributeError(
                f"{type(self).__name__!r} object has no attribute {name!r}. In fitline, use {ours}",
                name=None,
                obj=self,
            )
