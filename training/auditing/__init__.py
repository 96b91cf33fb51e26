"""`audit`: how far a trained torch model is from the global optimum of its own objective."""
