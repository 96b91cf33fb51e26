"""Networks as torch modules, and conversion to and from `numerics.Network`."""
