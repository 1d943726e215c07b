// What fits on which board.

const resourceNames = {
  logic_cells: "Logic cells", ram_blocks: "RAM blocks", dsp_blocks: "DSP blocks",
  flash_bytes: "Flash, bytes", ram_bytes: "RAM, bytes",
};

function resourceMeter({ key: name, needed, available }, built) {
  const real = built?.[name];
  const used = real ?? needed;
  const estimate = grouped(needed < 100 ? needed : Number(needed.toPrecision(2)));
  const figure = real === undefined ? `≈ ${estimate}` : grouped(real);
  return html("div", { class: "resource" },
    html("span", {}, resourceNames[name]),
    html("span", { class: "number" }, `${figure} of ${grouped(available)}`),
    html("i", { class: used > available ? "meter bad" : "meter", style: `--level: ${(100 * used) / available}%` }),
    real !== undefined && html("span", {}, `estimated ${estimate}`));
}

function boardBadge({ unavailable, built, fits, resources }) {
  if (unavailable) return badge("cannot take it", "bad");
  if (built) return built.failure ? badge("not built", "bad") : badge("built", "good");
  const isClose = resources.some(({ key: name, needed, available }) =>
    !name.endsWith("blocks") && Math.abs(needed / available - 1) < 0.15);
  if (isClose && resources.every(({ needed, available }) => needed < 1.15 * available))
    return badge("a close call", "fair");
  return fits ? badge("likely to fit", "good") : badge("too large", "bad");
}

function boardCard(board) {
  const { built } = board;
  const speed = built?.clock_mhz && `${built.clock_mhz} MHz, ${counted(built.clocks_per_tick, "clock")} a tick`;
  const details = [built?.form ?? board.form, speed, board.cells && `with --cells ${board.cells}`];
  return html("div", { class: "board" },
    html("b", {}, board.title),
    html("p", {}, boardBadge(board)),
    note(details.filter(Boolean).join(", ")),
    (board.resources ?? []).map((resource) => resourceMeter(resource, built)),
    html("p", { class: "note failure" }, asFlags(board.unavailable ?? built?.failure ?? "")));
}

function showBoards() {
  const isBuilt = data.boards.some((board) => board.built);
  byId("boards").append(
    lead(isBuilt
      ? "From real builds. A figure marked ≈ is an estimate."
      : "These are estimates from counting the net's parts, and say nothing of timing. --build gives real figures."),
    html("div", { class: "cards" }, data.boards.map(boardCard)));
}
