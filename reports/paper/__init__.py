"""The paper's claims, in a folder or module for each of its sections. Our own are in `our_results`.

Every module below this package is searched for claims, and `outline` gives their order in the report. `support` holds
what several sections share.
"""
