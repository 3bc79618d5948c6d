// What the Rust page imports: CodeMirror views, the compiler's worker and a few browser services.

import "./stylesheet";

export { copy, copyLater } from "./clipboard";
export { callCompiler, onProgress } from "./compiler";
export { Editor } from "./editor";
export { joinHost } from "./frame";
export { Listing } from "./listing";

import type { Graph } from "./types";

/** The layout library is a download of its own, made when the first graph is drawn. */
export async function drawGraph(parent: HTMLElement, graph: Graph, onPick: (line: number) => void): Promise<void> {
  (await import("./graph")).draw(parent, graph, onPick);
}
