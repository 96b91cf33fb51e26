"""Starting guesses in float64 for the spectral factor and for the roots. Nothing here is trusted by any proof.

`numerics` builds its own spectral factors on the quadrature and on the cepstrum.
"""
