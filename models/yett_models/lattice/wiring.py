"""The wiring that the unrolled core offers.

A full crossbar costs more than the lattices do. The unrolled core has `PORTS` record ports
instead, and each lattice input reaches `REACH` of them. `PORTS` is prime, so every stride visits
each port once: the inputs of one lattice see different ports, and each lattice another mix.
"""

PORTS = 41
REACH = 8
_PRIMITIVE_ROOT = 6
_ROTATION = 17


def reachable_ports(lattice: int, axis: int) -> list[int]:
    """The ports that one input of one lattice can choose from."""
    stride = pow(_PRIMITIVE_ROOT, lattice, PORTS)
    steps = range(axis * REACH, (axis + 1) * REACH)
    return [(step * stride + lattice * _ROTATION) % PORTS for step in steps]
