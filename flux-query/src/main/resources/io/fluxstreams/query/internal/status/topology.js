// Draws a topology from the top down.

import {setChildren, shorten, svg} from "../page/dom.js";

const WIDTH = 220, HEIGHT = 38, ACROSS = 240, DOWN = 62, MARGIN = 12;
const LEAST_SCALE = .65;

/** Topics, operators and global tables, each with the nodes that feed it. */
function graphOf({stages, globalTables}) {
  const nodes = new Map();
  const node = (id, properties) => Object.assign(nodes.get(id) ?? nodes.set(id, {inputs: []}).get(id), properties);
  const topic = name => node("topic " + name, {label: name, detail: "topic", style: "topic"});
  for (const [name, source] of Object.entries(globalTables)) {
    node("global " + name, {label: name, detail: "global table", style: "stateful", inputs: [topic(source)]});
  }
  for (const stage of stages) {
    for (const {id, kind, name, inputs, stores, reads, writes} of stage.operators) {
      const operator = node(id, {
        label: name && name !== writes && !stores.includes(name) ? `${kind} ${name}` : kind,
        detail: [`stage ${stage.id}`, ...stores.map(store => "store " + store)].join(" · "),
        style: stores.length > 0 ? "stateful" : "",
        implied: (kind === "source" || kind === "sink") && stores.length === 0,
      });
      operator.inputs.push(...inputs.map(input => node(input)), ...stores.flatMap(store => nodes.get("global " + store) ?? []));
      if (reads) operator.inputs.push(topic(reads));
      if (writes) topic(writes).inputs.push(operator);
    }
  }
  // An arrow from or to a topic says all that a source or a sink would.
  const drawn = [...nodes.values()].filter(each => each.label !== undefined && !each.implied);
  const visible = input => input.implied ? input.inputs.flatMap(visible) : input.label === undefined ? [] : [input];
  drawn.forEach(each => each.inputs = each.inputs.flatMap(visible));
  return drawn;
}

/** Puts each node a level below its lowest input, and under its inputs where there is room. Topics may form loops. */
function layOut(nodes) {
  function level(node) {
    if (node.level === undefined) {
      node.level = -1;
      node.level = 1 + Math.max(-1, ...node.inputs.map(level));
    }
    return node.level;
  }
  const levels = [];
  nodes.forEach(node => (levels[level(node)] ??= []).push(node));
  const wish = node => Math.min(...node.inputs.map(input => input.column ?? Infinity), nodes.length);
  levels.forEach(peers => {
    let free = 0;
    for (const node of peers.sort((a, b) => wish(a) - wish(b))) {
      node.column = wish(node) < nodes.length ? Math.max(free, wish(node)) : free;
      free = node.column + 1;
    }
  });
}

/** Draws into an svg element, which shrinks to its room for as long as the text can be read. */
export function drawTopology(element, topology) {
  const nodes = graphOf(topology);
  layOut(nodes);
  const left = node => MARGIN + node.column * ACROSS, top = node => 1 + node.level * DOWN;
  const edges = nodes.flatMap(to => to.inputs.map(from => {
    const [x1, y1, x2, y2] = [left(from) + WIDTH / 2, top(from) + HEIGHT, left(to) + WIDTH / 2, top(to)];
    // An edge that passes other levels goes down the lane beside its column, not through their nodes.
    const way = to.level === from.level + 1 ? "" : `H${left(from) + WIDTH + 10}V${y2 - 12}`;
    return svg("path", {d: `M${x1} ${y1}v10${way}H${x2}V${y2}m-4 -5l4 5l4 -5`});
  }));
  const boxes = nodes.map(node => svg("g", {class: node.style, transform: `translate(${left(node)} ${top(node)})`},
    svg("title", {}, `${node.label}\n${node.detail}`),
    svg("rect", {width: WIDTH, height: HEIGHT, rx: node.style === "topic" ? HEIGHT / 2 : 5}),
    svg("text", {x: WIDTH / 2, y: 16}, shorten(node.label, 27)),
    svg("text", {x: WIDTH / 2, y: 31}, shorten(node.detail, 34))));
  const width = Math.max(0, ...nodes.map(left)) + WIDTH + MARGIN, height = Math.max(0, ...nodes.map(top)) + HEIGHT + 1;
  element.setAttribute("viewBox", `0 0 ${width} ${height}`);
  element.style.width = `clamp(${Math.round(width * LEAST_SCALE)}px, 100%, ${width}px)`;
  setChildren(element, [...edges, ...boxes]);
}
