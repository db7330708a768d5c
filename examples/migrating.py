"""The same fits in scikit-learn, statsmodels and fitline. Needs pandas and statsmodels."""

from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from sklearn import linear_model
from sklearn.model_selection import cross_val_score

import fitline

cars = pd.read_csv(Path(__file__).with_name("auto-mpg.csv"), na_values="?").dropna()
X, y = cars[["weight", "horsepower", "year"]], cars["mpg"]

# From scikit-learn, change the import. Pipelines and cross-validation work as before.
before = linear_model.LinearRegression().fit(X, y)
after = fitline.LinearRegression().fit(X, y)
np.testing.assert_allclose(after.coef_, before.coef_)
print("Coefficients:", after.coef_)
print("R² by fold:", cross_val_score(fitline.LinearRegression(), X, y).round(3), end="\n\n")

# From statsmodels, keep the formula: params is coef, bse is std_err and cov_type is cov.
formula = "mpg ~ weight + horsepower + C(origin)"
results = smf.ols(formula, cars).fit(cov_type="HC3")
model = fitline.fit(formula, cars, cov="HC3")
table = model.table().loc[results.params.index]
np.testing.assert_allclose(table["coef"], results.params)
np.testing.assert_allclose(table["std_err"], results.bse)
print(model, end="\n\n")

# get_prediction().summary_frame() is predict(interval=...), which also says when to doubt a row.
new = pd.DataFrame({"weight": [2800, 6000], "horsepower": [95, 200], "origin": ["Japan", "USA"]})
predicted = model.predict(new, interval="prediction")
np.testing.assert_allclose(predicted["prediction"], results.predict(new))
print(predicted.to_string())
