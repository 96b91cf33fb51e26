"""Handing a certificate to the checker that is proved in Coq. A fault here can lose a proof, and never make one."""
