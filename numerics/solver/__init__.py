"""The optimisation methods. They see a convolution only through the maps T and S below.

A network has the kernels U and the linear layer V, with one row for each channel, and costs |U|^2 + |V|^2. For a matrix
B(x) that is linear in the input x, its output is <U B(x), V> = <w, x>, and w is called its predictor. Every module here
uses this notation:

    G = U^T U               the kernels' Gram matrix, in which the problems are convex
    z                       a dual point, of the shape of w
    T(z) = B(z) B(z)^T      z is feasible if T(z) <= I, and then every network for w costs at least 2 <z, w>
    S(G) z                  the predictor of the network with the kernels U and V = U B(z)

So networks give upper bounds on a least cost, and dual points give lower ones. A `Bracket` holds one of each, and a
method stops when their relative gap is small enough.
"""
