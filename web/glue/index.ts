// What the Rust page imports: CodeMirror views, the compiler's worker and a few browser services.

import "./stylesheet";

export { openAtFirstChange, stepToChange } from "./changes";
export { copy, copyLater } from "./clipboard";
export { callCompiler, compilerLoaded, interrupt, onDownload, onProgress } from "./compiler";
export { Editor } from "./editor";
export { joinHost, openPage, tellAnswered } from "./frame";
export { goToRegion, listenForKeys, oneTabStop } from "./keys";
export { Listing } from "./listing";

import type { Graph } from "./types";

/** The layout library is a download of its own, made when the first graph is drawn. */
export async function drawGraph(parent: HTMLElement, graph: Graph, onPick: (line: number) => void): Promise<void> {
  (await import("./graph")).draw(parent, graph, onPick);
}
