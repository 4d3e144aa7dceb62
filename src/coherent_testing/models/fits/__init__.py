"""Estimates from a statsmodels fit.

`coefficients` reads it into a `Fit`, and refuses a broken one. `small_samples` gives it a
covariance and degrees of freedom that hold their level. `regressions` makes a model of its terms,
or of any linear combinations of them, and `margins` finds those that are a factor's means.

Nothing here imports statsmodels: a kind of model is known by the names of its classes.
"""
