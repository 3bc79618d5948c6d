// Small helpers for text positions.

import type { Line, Text } from "@codemirror/state";
import { diffLines } from "diff";

/** After this long, a search for the changed lines gives way to one large change. */
const DIFF_PATIENCE_MS = 300;

interface Change {
  from: number;
  to: number;
  insert: string;
}

export function lineNumbered(doc: Text, number: number): Line {
  return doc.line(Math.min(Math.max(number, 1), doc.lines));
}

/** The core counts columns in characters, and CodeMirror in UTF-16 units. */
export function offsetOf(line: Line, column: number): number {
  let offset = 0;
  for (let left = column - 1; left > 0 && offset < line.length; left--) {
    offset += (line.text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1;
  }
  return line.from + offset;
}

export function columnOf(line: Line, offset: number): number {
  return Array.from(line.text.slice(0, offset - line.from)).length + 1;
}

/** The one change that turns `old` into `fresh` and spares their common start and end, which then need no redrawing. */
export function changeBetween(old: string, fresh: string): Change {
  const shorter = Math.min(old.length, fresh.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === fresh[head]) head++;
  while (head + tail < shorter && old[old.length - 1 - tail] === fresh[fresh.length - 1 - tail]) tail++;
  return { from: head, to: old.length - tail, insert: fresh.slice(head, fresh.length - tail) };
}

/** Changes that turn `old` into `fresh` and spare every line that stays, so that positions in those lines follow. */
export function changedLines(old: string, fresh: string): Change[] {
  const parts = diffLines(old, fresh, { timeout: DIFF_PATIENCE_MS });
  if (!parts) return [changeBetween(old, fresh)];
  const changes: Change[] = [];
  let from = 0;
  for (const { added, removed, value } of parts) {
    const to = added ? from : from + value.length;
    if (added || removed) changes.push({ from, to, insert: added ? value : "" });
    from = to;
  }
  return changes;
}
