// Takes Before, After and Assembly to a change together.

import type { Listing } from "./listing";
import { stopFollowing } from "./relatives";
import type { Hunk } from "./types";

/** A view may leave out any of them. */
type Panes = [before: Listing | undefined, after: Listing | undefined, assembly: Listing | undefined];

/** The pane that says where the reader is, and each hunk's line in it. */
function guide([before, after]: Panes, hunks: Hunk[]): { pane: Listing; lines: number[] } | undefined {
  if (after && !before?.isUnfolded()) return { pane: after, lines: hunks.map((hunk) => hunk.afterLine) };
  return before && { pane: before, lines: hunks.map((hunk) => hunk.beforeLine) };
}

function place([before, after, assembly]: Panes, hunk: Hunk): void {
  stopFollowing();
  before?.place(hunk.beforeLine);
  after?.place(hunk.afterLine);
  if (after) assembly?.follow(after, hunk.afterLine);
}

/** With `mayStay`, panes that have some change in view are left alone. Gives the position of the hunk in view. */
export function openAtFirstChange(panes: Panes, hunks: Hunk[], mayStay: boolean): number {
  const [first, found] = [hunks[0], guide(panes, hunks)];
  if (!first || !found) return 0;
  const [top, bottom] = found.pane.inView();
  const startingInView = found.lines.findIndex((line) => top <= line && line <= bottom);
  if (mayStay && startingInView >= 0) return startingInView;
  if (mayStay && found.pane.hasChangeBetween(top, bottom)) return found.lines.filter((line) => line < top).length - 1;
  place(panes, first);
  return 0;
}

/** Goes from the hunk at `current`, or from where the reader has scrolled to since, and round at the ends. */
export function stepToChange(panes: Panes, hunks: Hunk[], current: number, forward: boolean): number {
  const found = guide(panes, hunks);
  if (!found || hunks.length === 0) return 0;
  const [top, bottom] = found.pane.inView();
  const line = found.lines[current] ?? 0;
  const above = found.lines.filter((line) => line < top).length;
  const [previous, next] = top <= line && line <= bottom ? [current - 1, current + 1] : [above - 1, above];
  const position = ((forward ? next : previous) + hunks.length) % hunks.length;
  const hunk = hunks[position];
  if (hunk) place(panes, hunk);
  // What a pass has only removed is in Before alone.
  const [before, after] = panes;
  const isRemoval = hunk && before && !after?.hasChangeBetween(hunk.afterLine, hunk.afterLine);
  (panes.find((pane) => pane?.isUnfolded()) ?? (isRemoval ? before : found.pane)).pointAtCursor();
  return position;
}
