"""The certificate format, and the checker that proves what a certificate says."""
