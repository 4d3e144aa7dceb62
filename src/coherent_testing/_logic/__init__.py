"""Hypotheses as exact sets. This folder needs only NumPy and z3, and knows of nothing above it.

| Step | Modules |
|---|---|
| Text to a formula | `names`, `tokens`, `parser`; and `guessing`, if no space is given |
| A formula, and exact answers about it | `formulas`, `solver` |
| Its geometry | `flats`, `convex`, `regions` |
| Several hypotheses together | `order`, `intersections` |

One hypothesis is a *region*, which is a union of convex *pieces*. Several are a *family*, whose
*members* are split into *subfamilies* that can be worked on separately. A *pattern* says which
members of a family are true at some point.
"""
