"""Runs icebox_vlog, and adds the DSP and SPRAM blocks that it leaves out. Takes its path and its arguments."""

import contextlib
import io
import runpy
import sys
from pathlib import Path
from typing import Any

# A tile's x and y, and the name of a wire or of a configuration bit in it.
Place = tuple[int, int, str]


def is_set(chip: Any, x: int, y: int, *name: str) -> bool:
    """Reads the configuration bit that icestorm's database lists under this name."""
    (bit,) = next(entry[0] for entry in chip.tile_db(x, y) if tuple(entry[1:]) == name)
    row, column = bit[1:-1].split("[")
    return bool(chip.tile(x, y)[int(row)][int(column)] == "1")


def connections(bits: dict[str, str]) -> str:
    """Gathers NAME_0, NAME_1 and so on into one vector."""
    vectors: dict[str, dict[int, str]] = {}
    for key, value in bits.items():
        name, _, index = key.rpartition("_")
        if not index.isdigit():
            name, index = key, "0"
        vectors.setdefault(name, {})[int(index)] = value
    return ", ".join(
        f".{name}({{{', '.join(vector[i] for i in sorted(vector, reverse=True))}}})"
        for name, vector in vectors.items()
    )


def dsp_block(chip: Any, nets: dict[Place, str], x: int, y: int) -> str:
    places: dict[str, Place] = chip.get_dsp_nets_db(x, y)
    outputs = [port for port in places if port.startswith("O_") or port == "CO"]
    if not any(places[port] in nets for port in outputs):
        return ""
    # An input with no wire is 0, but for the clock's enable.
    spare = {port: f"dsp_{x}_{y}_{port}" for port in outputs}
    unwired = {"CE": "1'b1", **spare}
    ports = {port: nets.get(place, unwired.get(port, "1'b0")) for port, place in places.items()}
    settings = {
        key: is_set(chip, tile_x, tile_y, "IpConfig", bit)
        for key, (tile_x, tile_y, bit) in chip.get_dsp_config_db(x, y).items()
    }
    settings["NEG_TRIGGER"] = is_set(chip, *places["CLK"][:2], "NegClk")
    parameters = connections({key: f"1'b{int(level)}" for key, level in settings.items()})
    return (
        f"wire {', '.join(spare.values())};\n"
        f"SB_MAC16 #({parameters}) dsp_{x}_{y} ({connections(ports)});\n"
    )


def spram_block(chip: Any, nets: dict[Place, str], ports: dict[str, Place], name: str) -> str:
    x, y, bit = ports["SPRAM_EN"]
    if not is_set(chip, x, y, "IpConfig", bit):
        return ""
    spare = {port: f"{name}_{port}" for port in ports if port.startswith("DATAOUT")}
    wires = {port: nets.get(place, spare.get(port, "1'b0")) for port, place in ports.items()}
    del wires["SPRAM_EN"]
    return f"wire {', '.join(spare.values())};\nSB_SPRAM256KA {name} ({connections(wires)});\n"


def main() -> None:
    program = Path(sys.argv.pop(1)).resolve()
    sys.path.insert(0, str(program.parent))
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        state = runpy.run_path(str(program))
    chip, nets = state["ic"], state["seg2net"]
    blocks = "".join(dsp_block(chip, nets, x, y) for x, y in sorted(chip.dsp_tiles[0]))
    for i, ports in enumerate(state["icebox"].spram_db.get(chip.device, {}).values()):
        blocks += spram_block(chip, nets, ports, f"spram_{i}")
    body, end, rest = printed.getvalue().rpartition("endmodule")
    print(body + blocks + end + rest)


if __name__ == "__main__":
    main()
