"""The paper's claims. Every module below this package is searched for them, and `reports.paper.outline` orders them."""
