"""nextpnr runs this after routing, to fill in the placeholders of satlin_ice40_clock.sv."""

from typing import Any

# nextpnr defines this.
ctx: Any
# satlin defines this, above: each frequency in Hz, fastest first, with its cells' parameters.
CLOCKS: list[tuple[int, list[tuple[str, str, str]]]]


def is_registered(block: Any) -> bool:
    """Whether each of a DSP block's inputs meets a register on its way to the outputs."""
    setting = {p.first: int(str(p.second), 2) for p in block.params}
    stages = ["TOP_8x8_MULT_REG", "BOT_8x8_MULT_REG", "PIPELINE_16x16_MULT_REG1"]
    product_is = setting["PIPELINE_16x16_MULT_REG2"] or all(setting[key] for key in stages)
    outputs = [setting["TOPOUTPUT_SELECT"], setting["BOTOUTPUT_SELECT"]]
    return all(output == 1 or (output == 3 and product_is) for output in outputs)


hertz: float = 1e6 * min(clock.second.achieved for clock in ctx.timing_result.clock_fmax)
# nextpnr does not time a DSP block: one path ends at it, and another starts. In icestorm's timing
# data, no way through a block takes 11 ns.
blocks = [cell.second for cell in ctx.cells if cell.second.type == "ICESTORM_DSP"]
if not all(is_registered(block) for block in blocks):
    hertz = 1 / (2 / hertz + 20e-9)
elif blocks:
    hertz = 1 / (1 / hertz + 11e-9)
print("satlin: the design reaches Hz:", hertz, flush=True)

for frequency, parameters in CLOCKS:
    if frequency <= hertz:
        for prefix, key, value in parameters:
            (cell,) = [cell.second for cell in ctx.cells
                       if cell.first.startswith(prefix) and key in [p.first for p in cell.second.params]]
            cell.setParam(key, value)
        print("satlin: its clock has Hz:", frequency, flush=True)
        break
