"""The `self-*` claims, which check the library's public results against independent routes."""
