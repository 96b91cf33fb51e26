"""The paper's claims. Every module below this package is searched for them, and `reports.outline` orders them."""
