// The parts of the Rust types in core/api that reach the glue. Lines and columns count from 1.

export type Notation = "mir" | "ir" | "dag" | "assembly";

export interface Range {
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

export interface Remark {
  pass: string;
  text: string;
  kind: "done" | "declined" | "warning" | "error";
}

export interface Mark {
  line: number;
  change: "same" | "added" | "removed" | "edited" | "moved";
  family?: number[];
  edits?: [number, number][];
  remarks?: Remark[];
  pressure?: { vgprs: number; sgprs: number };
}

export interface Underline {
  range: Range;
  severity: "error" | "warning" | "info";
  text: string;
}

export interface Explanation {
  column: number;
  endColumn: number;
  title: string;
  rows: [string, string][];
}

export interface Completions {
  column: number;
  words: [string, string][];
}

export interface Graph {
  function: string;
  /** Only a DAG has one. */
  extent?: string;
  blocks: GraphBlock[];
}

export interface GraphBlock {
  name: string;
  detail?: string;
  changed: boolean;
  line: number;
  instructions: number;
  successors: number[];
  followers: number[];
}

export interface Hunk {
  beforeLine: number;
  afterLine: number;
}

/** What `<mir-scope>` gives its frame: the text, and what the reader has done to the written result. */
export interface Handover {
  /** Counts up, so that the element knows which one a result is for. */
  serial: number;
  text: string;
  /** Keys of a link, which win over the element's attributes. */
  settings: [string, string][];
  /** The check box of each of the author's passes. */
  boxes: [string, boolean][];
  /** The cursor's offset in the text, if the reader is typing. */
  caret?: number;
  /** Which select or check box has the focus, counted from 0. */
  control?: number;
}

export type ToWorker = { module: WebAssembly.Module; bindings: string } | { method: string; argument: unknown };

export type FromWorker = { result: unknown } | { progress: string } | { crash: string };
