"""The pool of workers, local or on Dask, for `verify` and `reproduce` alike."""
