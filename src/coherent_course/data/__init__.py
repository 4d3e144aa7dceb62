"""Real data for the chapters. README.md in this folder has the credits and licences."""

from pathlib import Path

import pandas as pd

FOLDER = Path(__file__).parent


def penguins() -> pd.DataFrame:
    """The Palmer penguins (CC0): 344 adult birds, a few with missing values.

    Collected by Kristen Gorman and the Palmer Station Long Term Ecological Research programme.

    >>> penguins().shape
    (344, 8)
    """
    return pd.read_csv(FOLDER / "penguins.csv")


def health_insurance() -> pd.DataFrame:
    """The RAND Health Insurance Experiment (public domain): a row for each person and year.

    `plan` is the part of a bill that the family paid: none, a quarter, half, or "most", which is
    95% or, at site 1, 100%. `visits` counts the year's visits to a doctor. The source does not
    identify families, so `family` numbers the groups that share a site, a plan and an income.

    >>> health_insurance().shape
    (16015, 4)
    """
    years = pd.read_csv(FOLDER / "health_insurance.csv")
    plans = {0: "free", 25: "quarter", 50: "half", 95: "most", 100: "most"}
    plan = pd.Categorical(years["coinsurance"].map(plans), ["free", "quarter", "half", "most"])
    return years.assign(plan=plan)[["family", "site", "plan", "visits"]]


def leukaemia() -> pd.DataFrame:
    """Two kinds of leukaemia compared, gene by gene, in the 38 patients of Golub et al. (1999).

    `difference` is the mean expression in 11 myeloid cases less that in 27 lymphoblastic ones, and
    `p_value` is from Welch's two-sided test. `kinase` marks the genes described by that word.

    >>> leukaemia().shape
    (3051, 3)
    """
    return pd.read_csv(FOLDER / "leukaemia.csv", index_col="probe", dtype={"kinase": bool})


def bake_off() -> pd.DataFrame:
    """The accuracy of 40 classifiers of time series (columns) on 112 tasks (rows).

    From the "bake off" of Middlehurst, Schäfer and Bagnall (2024), under the BSD 3-Clause licence.

    >>> bake_off().shape
    (112, 40)
    """
    return pd.read_csv(FOLDER / "bake_off.csv", index_col="task")
