"""The simulated board's fixed figures, and the file that tells LiteX's simulator its modules."""

import json

# At this clock, a byte per cycle is gigabit Ethernet.
CLOCK_HZ = 125_000_000

# These exist only on the simulated wire. They are from the ranges kept for documentation.
MAC_ADDRESS = 0x00_00_5E_00_53_01
IP_ADDRESS = "192.0.2.1"

UART_CYCLES_PER_BYTE = 2

LINKS = ("ethernet", "serial", "console")


def simulator_config(files: dict[str, int], traced: bool) -> str:
    """`sim_config.js`, for these open files. LiteX's `SimConfig` writes the same, but importing
    it would load Migen at every start."""
    clocker = {"freq_hz": CLOCK_HZ, "phase_deg": 0}
    pads = [*LINKS, "sys_clk", "sys_rst", "sim_trace"]
    return json.dumps(
        [
            {"module": "clocker", "interface": ["sys_clk"], "tickfirst": True, "args": clocker},
            {"module": "board", "interface": pads, "args": files | {"traced": traced}},
            {"timebase": 10**12 // CLOCK_HZ // 2},
        ]
    )
