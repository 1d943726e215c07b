// The net as a graph, at the places that Graphviz gave. A node is shaded by its value.

const letterWidth = 7.3;

function edgeKind({ positive, negative }) {
  return negative === 0 ? "positive" : positive === 0 ? "negative" : "mixed";
}

function drawEdge(edge) {
  const [start, ...rest] = edge.curve;
  const weights = edge.positive + edge.negative;
  return svg("path", {
    class: `edge ${edgeKind(edge)}`,
    d: `M ${start} C ${rest.join(" ")}`,
    "stroke-width": 1 + Math.log10(weights) * 0.7,
    "marker-end": `url(#arrow-${edgeKind(edge)})`,
  }, svg("title", {}, counted(weights, "weight")));
}

function arrowhead(kind) {
  return svg("marker", {
    id: `arrow-${kind}`, class: kind, viewBox: "0 0 8 6", refX: 8, refY: 3,
    markerWidth: 8, markerHeight: 6, markerUnits: "userSpaceOnUse", orient: "auto",
  }, svg("path", { d: "M 0 0 L 8 3 L 0 6 Z" }));
}

function drawNode({ label, role, slots, box: [x, y, width, height] }) {
  const letters = [...label];
  const room = Math.round((width - 18) / letterWidth);
  const shown = letters.length > room ? `${letters.slice(0, room - 1).join("")}…` : label;
  const shape = { x: -width / 2, y: -height / 2, width, height, rx: role === "let" ? 2 : 9 };
  const isGroup = slots.length > 1;
  const noun = role === "stack" ? "neuron" : role;
  return svg("g", { class: `node ${role}`, transform: `translate(${x} ${y})`, tabindex: 0, role: "button" },
    svg("title", {}, label),
    svg("rect", shape),
    svg("rect", { ...shape, class: "level" }),
    svg("text", { y: isGroup ? -8 : 0 }, shown),
    isGroup && svg("text", { y: 9, class: "count" }, counted(slots.length, noun)));
}

function drawGraph(graph) {
  const edges = graph.edges.map(drawEdge);
  const nodes = graph.nodes.map(drawNode);
  const [width, height] = graph.size.map((length) => length + 12);
  const drawing = svg("svg", {
    viewBox: `-6 -6 ${width} ${height}`,
    style: `width: ${width}px; --legible: ${0.7 * width}px`,
  }, svg("defs", {}, ["positive", "negative", "mixed"].map(arrowhead)), edges, nodes);

  /** Dims all but the node's own edges, or with null none. */
  function stress(index) {
    drawing.classList.toggle("stressed", index !== null);
    graph.edges.forEach(({ from, to }, i) => edges[i].classList.toggle("near", from === index || to === index));
  }

  graph.nodes.forEach((node, index) => {
    function choose() {
      chosenGroup.set(node.slots.length > 1 ? node : null);
      reveal(node.slots[0]);
    }
    function chooseByKey(event) {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      choose();
    }
    fill(nodes[index], {
      onpointerenter: () => stress(index), onfocus: () => stress(index),
      onpointerleave: () => stress(null), onblur: () => stress(null),
      onclick: choose, onkeydown: chooseByKey,
    }, []);
  });
  shownFrame.follow(() => graph.nodes.forEach(({ slots }, i) => {
    const total = slots.reduce((sum, slot) => sum + numberOf(values.get(slot)), 0);
    nodes[i].querySelector(".level").style.opacity = (0.55 * total) / slots.length;
  }));
  chosenSlot.follow((slot) =>
    graph.nodes.forEach(({ slots }, i) => nodes[i].classList.toggle("chosen", slots.includes(slot))));
  return drawing;
}

function graphLegend(graph) {
  const roles = { input: "input", neuron: "neuron", stack: "holds a stack", output: "output", let: "let: no delay or clamp" };
  const kinds = { positive: "positive weight", negative: "negative weight", mixed: "both signs" };
  const present = (names, used) => Object.entries(names).filter(([name]) => used.includes(name));
  return legend(
    present(roles, graph.nodes.map((node) => node.role)).map(([role, text]) => key({ class: `box ${role}` }, text)),
    present(kinds, graph.edges.map(edgeKind)).map(([kind, text]) => key({ class: `line ${kind}` }, text)));
}

function showGraph() {
  const { graph } = data;
  if (graph.unavailable) {
    byId("graph").append(lead(`There is no drawing: ${graph.unavailable}`));
    return;
  }
  byId("graph").append(
    lead(graph.method
      ? `Signals are grouped ${graph.method}, and shaded by their mean value. Click a group to list it below.`
      : "Shaded by value at the tick shown. Point at a node to pick out its weights, and click for its equation."),
    html("div", { class: "scroller" }, drawGraph(graph)),
    html("label", { class: "note" },
      html("input", { type: "checkbox", onchange: ({ target }) => byId("graph").classList.toggle("enlarged", target.checked) }),
      " Keep the names legible, and scroll sideways if need be"),
    graphLegend(graph));
}
