"""What the two methods for a loss have in common: a point that gives a bound on each side of the optimum."""

from abc import ABC, abstractmethod
from functools import cached_property

from numerics.arrays import Array
from numerics.solver.dual_variables import DualVariables, NewtonSystem
from numerics.solver.witnesses import Dual, FixedKernels, Layers, Recovered, WorkingSet, recover_dual, recover_primal


class LossPoint(ABC):
    """Kernels, and dual `variables` for the `working` samples. `system` is Newton's equation with the kernels fixed."""

    variables: DualVariables
    system: NewtonSystem
    working: WorkingSet

    @property
    @abstractmethod
    def fixed_kernels(self) -> FixedKernels:
        """The trace of the kernels' Gram matrix G, and the map S(G)."""

    @abstractmethod
    def layers(self, source: Array) -> Layers:
        """Return the network whose predictor is S(G) `source`."""

    @abstractmethod
    def largest_eigenvalue(self, z: Array) -> float:
        """Return the largest eigenvalue of T(z), for a flat z."""

    @cached_property
    def recovered(self) -> Recovered:
        """The predictor of these kernels, and its objective."""
        return recover_primal(self.variables, self.system, self.fixed_kernels, self.working)

    @cached_property
    def unscaled_dual(self) -> Dual:
        """The dual point, which may still break T(z) <= I."""
        return recover_dual(self.variables, self.system, self.working, self.recovered.primal.predictor)

    @cached_property
    def largest(self) -> float:
        """The largest eigenvalue of T at `unscaled_dual`."""
        return self.largest_eigenvalue(self.unscaled_dual.z)

    @property
    def dual(self) -> Dual:
        """The feasible dual point."""
        return self.unscaled_dual.feasible(self.working.whole.loss, self.largest)

    @property
    def upper(self) -> float:
        return self.recovered.upper

    @property
    def lower(self) -> float:
        return self.lower_bound(self.largest)

    def lower_bound(self, largest: float) -> float:
        """Return what `lower` would be if this were the `largest` eigenvalue."""
        loss = self.working.whole.loss
        return self.unscaled_dual.feasible(loss, largest).value(loss)
