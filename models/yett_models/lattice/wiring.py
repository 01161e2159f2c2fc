"""The wiring that the unrolled core offers.

A full crossbar costs more than the lattices do. The unrolled core has `PORTS` record ports
instead, and each lattice input reaches up to `MAX_REACH` of them. `PORTS` is prime, so every stride
visits each port once: the inputs of one lattice see different ports, and each lattice another mix.
"""

PORTS = 41
MAX_REACH = 8
_PRIMITIVE_ROOT = 6
_ROTATION = 17
# In this order, 16 lattices of rank 4 reach every port with a reach of only 2.
_STEPS = (0, 4, 2, 6, 1, 5, 3, 7)


def reachable_ports(lattice: int, axis: int, reach: int = MAX_REACH) -> list[int]:
    """The ports that one input of one lattice can choose from. A longer reach adds to them."""
    stride = pow(_PRIMITIVE_ROOT, lattice, PORTS)
    steps = [axis * MAX_REACH + step for step in _STEPS[:reach]]
    return [(step * stride + lattice * _ROTATION) % PORTS for step in steps]


def ports_in_order(features: int) -> list[int]:
    """The columns of a record that fits the ports, repeated until each port has one."""
    return [port % features for port in range(PORTS)]
