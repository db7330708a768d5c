"""The problems of the estimators, whose rows are arrays in memory or in Dask."""
