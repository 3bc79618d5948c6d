// Draws a control-flow graph or a DAG, laid out by dagre.

import { graphlib, layout } from "@dagrejs/dagre";
import type { Graph, GraphBlock } from "./types";

/** The layout runs on the page's thread, and takes seconds past this many blocks. */
const MAX_BLOCKS = 400;
const [HEIGHT, CHARACTER_WIDTH, MARGIN] = [38, 7.3, 14];
/** A box's second line is in smaller type. */
const DETAIL_SCALE = 0.88;

interface Placed {
  x: number;
  y: number;
  width: number;
}

function shape(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]): SVGElement {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

const size = (count: number): string => `${String(count)} instruction${count === 1 ? "" : "s"}`;

const detailOf = (block: GraphBlock): string => block.detail ?? size(block.instructions);

export function draw(parent: HTMLElement, shown: Graph, onPick: (line: number) => void): void {
  const { function: name, blocks } = shown;
  const isDag = shown.extent !== undefined;
  if (blocks.length > MAX_BLOCKS) {
    const count = `${shown.extent ?? name} has ${String(blocks.length)} ${isDag ? "nodes" : "blocks"}`;
    parent.replaceChildren(`${count}. The picture stops at ${String(MAX_BLOCKS)}.`);
    return;
  }
  const graph = new graphlib.Graph();
  graph.setGraph({ ranksep: isDag ? 20 : 30, nodesep: isDag ? 14 : 26, marginx: MARGIN, marginy: MARGIN });
  blocks.forEach((block, at) => {
    const characters = Math.max(block.name.length, detailOf(block).length * DETAIL_SCALE, isDag ? 0 : 14);
    graph.setNode(String(at), { width: characters * CHARACTER_WIDTH + 16, height: HEIGHT });
    for (const next of block.followers) graph.setEdge(String(at), String(next), { isChain: true });
    for (const next of block.successors) graph.setEdge(String(at), String(next), {});
  });
  layout(graph);

  const edges = graph.edges().map((edge) => {
    const laidOut = graph.edge(edge) as { points: Point[]; isChain?: true };
    const points = edge.v === edge.w ? selfLoop(graph.node(edge.v) as Placed) : laidOut.points;
    const backward = (graph.node(edge.w) as Placed).y <= (graph.node(edge.v) as Placed).y;
    const d = `M${points.map(({ x, y }) => `${String(x)} ${String(y)}`).join("L")}`;
    return shape("path", { d, class: backward || laidOut.isChain ? "edge back" : "edge", "marker-end": "url(#arrow)" });
  });
  const nodes = blocks.map((block, at) => {
    const { x, y, width } = graph.node(String(at)) as Placed;
    const successors = block.successors.map((next) => blocks[next]?.name).join(", ") || "none";
    const node = shape(
      "g",
      { class: block.changed ? "node changed" : "node", role: "button", tabindex: 0 },
      shape("title", {}, `${block.name}, ${detailOf(block)}, ${isDag ? "users" : "successors"}: ${successors}`),
      shape("rect", { x: x - width / 2, y: y - HEIGHT / 2, width, height: HEIGHT, rx: 4 }),
      shape("text", { x, y: y - 3 }, block.name),
      shape("text", { x, y: y + 12, class: "size" }, detailOf(block)),
    );
    node.addEventListener("click", () => {
      onPick(block.line);
    });
    node.addEventListener("keydown", (event) => {
      if (event.key === "Enter" || event.key === " ") onPick(block.line);
    });
    return node;
  });
  const arrow = shape(
    "marker",
    { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto" },
    shape("path", { d: "M0 0L8 4L0 8z" }),
  );
  const { width = 0, height = 0 } = graph.graph() as { width?: number; height?: number };
  const picture = { width, height, role: "group", "aria-label": `${isDag ? "Nodes" : "Blocks"} of ${name}` };
  parent.replaceChildren(shape("svg", picture, shape("defs", {}, arrow), ...edges, ...nodes));
}

interface Point {
  x: number;
  y: number;
}

/** The layout leaves room beside a block for an edge to itself, but its points do not return to the block. */
function selfLoop({ x, y, width }: Placed): Point[] {
  const side = x + width / 2;
  return [
    { x: side, y: y + 8 },
    { x: side + 20, y: y + 8 },
    { x: side + 20, y: y - 8 },
    { x: side, y: y - 8 },
  ];
}
