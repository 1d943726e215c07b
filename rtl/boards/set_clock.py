"""nextpnr runs this after routing, to fill in the placeholders of satlin_ice40_clock.sv."""

from typing import Any

# nextpnr defines this.
ctx: Any
# satlin defines this, above: each frequency in Hz, fastest first, with its cells' parameters.
CLOCKS: list[tuple[int, list[tuple[str, str, str]]]]

hertz: float = 1e6 * min(clock.second.achieved for clock in ctx.timing_result.clock_fmax)
if any(cell.second.type == "ICESTORM_DSP" for cell in ctx.cells):
    # nextpnr does not time a DSP block: one path ends at it, and another starts. So allow for both
    # of those, and for the 20 ns of the multiplier itself.
    hertz = 1 / (2 / hertz + 20e-9)
print("satlin: the design reaches Hz:", hertz, flush=True)

for frequency, parameters in CLOCKS:
    if frequency <= hertz:
        for prefix, key, value in parameters:
            (cell,) = [cell.second for cell in ctx.cells
                       if cell.first.startswith(prefix) and key in [p.first for p in cell.second.params]]
            cell.setParam(key, value)
        print("satlin: its clock has Hz:", frequency, flush=True)
        break
