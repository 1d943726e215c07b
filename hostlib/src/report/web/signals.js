// The table of signals, which makes only the rows in view, and the chosen one in full.

const tableRowHeight = 30;
const tableRowsInView = 12;
const mostNeighbours = 40;

function equationOf(slot, right) {
  const name = signals.name[slot];
  if (slot < facts.inputs) return `input ${name}`;
  return slot < firstLet ? `${name}' = ${right}` : `let ${name} = ${right}`;
}

/** With each long fraction as a decimal. A quoted name is matched whole, and so left alone. */
function inDecimals(equation) {
  const term = /(?:(\d+)\*)?("(?:\\.|[^"\\])*"|[^\s"()*/,-]+)(?:\/(\d{5,}))?/g;
  return equation.replace(term, (whole, numerator = 1, name, denominator) => {
    const isBias = /^\d/.test(name);
    const weight = (isBias ? name : numerator) / denominator;
    return weight > 0 && weight < Infinity ? `${Number(weight.toPrecision(5))}${isBias ? "" : `*${name}`}` : whole;
  });
}

function shortEquation(slot) {
  const exact = signals.equation[slot].slice(0, 400);
  return inDecimals(exact) === exact ? exact : `≈ ${inDecimals(exact)}`;
}

/** Each column's title, classes, and what it sorts by. */
const tableColumns = [
  ["Name", "name", (slot) => signals.name[slot]],
  ["Value", "", (slot) => valueOf(slot)?.number ?? -Infinity],
  ["Bits", "number", (slot) => signals.bits[slot]],
  ["As built", "number wide", (slot) => signals.built[slot]],
  ["Why", "wide", (slot) => signals.why[slot]],
  ["Equation", "wide", (slot) => signals.equation[slot]],
];

/** Has `refresh`, which changes it in place, so that a click on it survives a tick. */
function tableRow(slot) {
  const cell = (kind, text) => html("span", { class: kind, role: "cell", title: text }, text);
  const valueCell = cell("code value", "");
  const row = html("div", { class: "row", role: "row", onclick: () => chosenSlot.set(slot) },
    cell("code name", signals.name[slot]),
    valueCell,
    cell("number", grouped(signals.bits[slot])),
    cell("number wide", grouped(signals.built[slot])),
    cell("wide", asFlags(signals.why[slot])),
    cell("code wide", slot < facts.inputs ? "input" : shortEquation(slot)));
  function refresh(place) {
    const value = valueOf(slot);
    row.classList.toggle("chosen", slot === chosenSlot.get());
    row.style.top = `${place * tableRowHeight}px`;
    valueCell.textContent = value?.short ?? "";
    fill(valueCell, { title: value?.full ?? "", style: `--level: ${100 * (value?.level ?? 0)}%` }, []);
  }
  return { row, refresh };
}

/** A click on a title sorts by it, largest number first; a second reverses that, and a third undoes it. */
function tableHead(order) {
  const cells = tableColumns.map(([title, kind, keyOf]) => {
    const usual = typeof keyOf(facts.inputs) === "number" ? -1 : 1;
    function sort() {
      const direction = order.get()?.keyOf === keyOf ? order.get().direction : 0;
      order.set(direction === -usual ? null : { keyOf, direction: direction === 0 ? usual : -usual });
    }
    const cell = html("span", { class: kind, role: "columnheader" }, html("button", { type: "button", onclick: sort }, title));
    order.follow((now) => cell.setAttribute("aria-sort", now?.keyOf !== keyOf ? "none" : now.direction > 0 ? "ascending" : "descending"));
    return cell;
  });
  return html("div", { class: "row head", role: "row" }, cells);
}

function sorted(slots, order) {
  if (!order) return slots;
  const collator = new Intl.Collator("en", { numeric: true });
  const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : Number(a > b) - Number(a < b));
  return slots.map((slot) => [order.keyOf(slot), slot])
    .sort(([a], [b]) => order.direction * compare(a, b)).map(([, slot]) => slot);
}

function scalingText(slot) {
  const [offset, scale] = signals.units?.[slot] ?? [0, 1];
  return (offset !== 0 || scale !== 1) && note(`Its value is ${readable(offset)} + ${readable(scale)} times `,
    "the number from 0 to 1 that the net holds, and that the equations are about.");
}

function neighbours(title, slots) {
  const chips = slots.slice(0, mostNeighbours).map((slot) =>
    html("button", { type: "button", class: "code", onclick: () => reveal(slot) }, signals.name[slot]));
  const more = slots.length > mostNeighbours && `and ${grouped(slots.length - mostNeighbours)} more`;
  return slots.length > 0 && html("div", { class: "chips note" }, html("span", {}, title), chips, more);
}

function showDetail() {
  const value = html("span", { id: "value", class: "code" });
  const showValue = () => {
    const text = valueOf(chosenSlot.get())?.full;
    value.textContent = text ? `At ${tickName(frames[shownFrame.get()])}: ${text}` : "";
  };
  chosenSlot.follow((slot) => {
    const readers = [...signals.reads.keys()].filter((reader) => signals.reads[reader].includes(slot));
    const built = signals.built[slot] === signals.bits[slot] ? "" : ` As built it has ${grouped(signals.built[slot])}.`;
    const exact = signals.equation[slot];
    byId("detail").replaceChildren(html("div", {},
      html("p", { class: "code equation" }, equationOf(slot, exact)),
      inDecimals(exact) !== exact && html("p", { class: "code equation note" }, `≈ ${inDecimals(exact)}`),
      note(`${counted(signals.bits[slot], "bit")}, ${grouped(signals.fraction[slot])} after the point: `,
        `${asFlags(signals.why[slot])}.${built} `, value),
      scalingText(slot),
      neighbours("Reads", signals.reads[slot]),
      neighbours("Read by", readers)));
    showValue();
  });
  shownFrame.follow(showValue);
}

function showTable() {
  const [table, rows, search, active] = ["table", "rows", "search", "active"].map(byId);
  function leaveGroup() {
    search.focus();
    chosenGroup.set(null);
  }
  const groupButton = html("button", { type: "button", onclick: leaveGroup });
  search.after(groupButton);
  const order = observable(null);
  table.prepend(tableHead(order));
  let inView = new Map();
  let texts = null;
  let listed = [];

  function drawRows() {
    rows.style.height = `${listed.length * tableRowHeight}px`;
    const first = Math.max(0, Math.floor(table.scrollTop / tableRowHeight) - 4);
    const slots = listed.slice(first, first + tableRowsInView + 10);
    if (slots.join() !== [...inView.keys()].join()) {
      inView = new Map(slots.map((slot) => [slot, inView.get(slot) ?? tableRow(slot)]));
      rows.replaceChildren(...slots.map((slot) => inView.get(slot).row));
    }
    slots.forEach((slot, i) => inView.get(slot).refresh(first + i));
  }

  /** Names that match come before equations and reasons that do. */
  function matching(slots, query) {
    if (!query) return slots;
    texts ??= signals.name.map((name, slot) =>
      [name.toLowerCase(), `${signals.equation[slot]}\n${signals.why[slot]}`.toLowerCase()]);
    const rank = ([name, rest]) => (name === query ? 0 : name.includes(query) ? 1 : rest.includes(query) ? 2 : 3);
    const ranked = [[], [], [], []];
    for (const slot of slots) ranked[rank(texts[slot])].push(slot);
    return ranked.slice(0, 3).flat();
  }

  function list() {
    const slots = chosenGroup.get()?.slots ?? [...signals.name.keys()];
    const isListed = (slot) => !active.checked || (signals.units ? valueOf(slot)?.number : values.has(slot));
    listed = sorted(matching(slots.filter(isListed), search.value.trim().toLowerCase()), order.get());
    byId("matches").textContent = `${grouped(listed.length)} of ${counted(signals.name.length, "signal")}`;
    drawRows();
  }

  function listFromTop() {
    table.scrollTop = 0;
    list();
  }

  function chooseByKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const slot = step && listed[listed.indexOf(chosenSlot.get()) + step];
    if (slot === undefined) return;
    event.preventDefault();
    chosenSlot.set(slot);
  }

  table.style.maxHeight = `${(tableRowsInView + 1) * tableRowHeight}px`;
  table.addEventListener("scroll", drawRows);
  table.addEventListener("keydown", chooseByKey);
  search.addEventListener("input", listFromTop);
  active.addEventListener("change", listFromTop);
  chosenGroup.follow((group) => {
    groupButton.hidden = !group;
    groupButton.textContent = `Group ${group?.label} ✕`;
    listFromTop();
  });
  order.follow(listFromTop);
  shownFrame.follow(() => (active.checked || order.get()?.keyOf === tableColumns[1][2] ? list() : drawRows()));
  chosenSlot.follow((slot) => {
    const top = listed.indexOf(slot) * tableRowHeight;
    const lowest = top - (tableRowsInView - 1) * tableRowHeight;
    if (top >= 0) table.scrollTop = Math.min(top, Math.max(table.scrollTop, lowest));
    drawRows();
  });
}

function showSignals() {
  byId("widths").textContent = [
    `The widths are ${facts.guarantee === "tested" ? "tested" : "proved"} ${conditions()}.`,
    facts.tails > 0 && "As built, a neuron keeps only the top of its stack, and the rest is in RAM.",
    facts.unprovedClaim && `The net's stacks are not proved: ${facts.unprovedClaim}.`,
    facts.rounds && "The equations have the rounded weights.",
    facts.model && "Values are in the model's units.",
  ].filter(Boolean).join(" ");
  showTable();
  showDetail();
}
