"""Writing certificates for `theory.check_certificate`, in the format of docs/certificates.md."""

from numerics.certificates.tree import Leaf, Split, Tree
from numerics.certificates.writing import fit_certificate, margin_certificate, norm_certificate

__all__ = ["Leaf", "Split", "Tree", "fit_certificate", "margin_certificate", "norm_certificate"]
