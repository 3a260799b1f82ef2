"""The default recipe and the estimators that it fits."""
