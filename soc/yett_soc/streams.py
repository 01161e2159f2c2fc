"""What the SoC's streams share."""

from litex.soc.interconnect import stream


def cut(description: stream.EndpointDescription | list[tuple[str, int]]) -> stream.Buffer:
    """Registers in both directions, with no loss of rate."""
    return stream.Buffer(description, pipe_valid=True, pipe_ready=True)
