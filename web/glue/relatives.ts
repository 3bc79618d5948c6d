// Ties the views together: pointing lights up relatives and registers everywhere, and panes scroll as one.

import { RangeSetBuilder, StateEffect, StateField, type Extension } from "@codemirror/state";
import { Decoration, EditorView, type DecorationSet } from "@codemirror/view";
import { lineNumbered } from "./dom";
import { mentions } from "./registers";
import type { Mark } from "./types";

/** The ways in which a user starts to scroll. */
const GESTURES = ["wheel", "pointerdown", "keydown"];

interface Pointed {
  family: number[];
  units: string[];
}

const point = StateEffect.define<Pointed>();
const pointed = StateField.define<Pointed>({
  create: () => ({ family: [], units: [] }),
  update: (value, transaction) => transaction.effects.find((effect) => effect.is(point))?.value ?? value,
});

const relative = Decoration.line({ class: "relative" });
const definition = Decoration.mark({ class: "register-def" });
const use = Decoration.mark({ class: "register-use" });

const members = new Set<Member>();
/** The view that the user scrolled last. The others follow it, and never move it back. */
const scrolling: { leader?: Member } = {};

/** Stops the panes from following the one that the user scrolled, since the page is about to place each. */
export function stopFollowing(): void {
  scrolling.leader = undefined;
}

/** One view's part in the whole. */
export class Member {
  private view: EditorView | undefined;
  private familyOfLine = new Map<number, number[]>();
  private firstLineOf = new Map<number, number>();
  private last = "";

  /** The editor numbers virtual registers as the user does, and the panes as llc does, so the two do not mix. */
  constructor(private readonly role: "editor" | "pane") {}

  extension(): Extension {
    return [
      pointed,
      EditorView.decorations.of((view) => this.decorate(view)),
      EditorView.updateListener.of((update) => {
        // Lines that come into view are measured only then, which shifts them.
        if (update.heightChanged && !update.docChanged) requestAnimationFrame(() => scrolling.leader?.lead());
        if (!update.transactions.some((transaction) => transaction.isUserEvent("select"))) return;
        const head = update.state.selection.main.head;
        queueMicrotask(() => {
          this.pointAt(head);
          this.reveal(head);
        });
      }),
      EditorView.domEventObservers({
        mousemove: (event, view) => {
          const onText = event.target instanceof Element && event.target.closest(".cm-line, .remarks");
          if (event.buttons === 0) this.pointAt(onText ? view.posAtCoords(event) : null);
        },
        mouseleave: () => {
          this.pointAt(null);
        },
        scroll: () => {
          if (scrolling.leader === this) this.lead();
        },
      }),
    ];
  }

  join(view: EditorView): void {
    this.view = view;
    members.add(this);
    for (const gesture of GESTURES) {
      view.dom.addEventListener(gesture, () => (scrolling.leader = this), { passive: true });
    }
  }

  leave(): void {
    members.delete(this);
    if (scrolling.leader === this) scrolling.leader = undefined;
  }

  setMarks(marks: Mark[]): void {
    this.familyOfLine = new Map();
    this.firstLineOf = new Map();
    this.last = "";
    for (const { line, family = [] } of marks) {
      if (family.length > 0) this.familyOfLine.set(line, family);
      for (const id of family) if (!this.firstLineOf.has(id)) this.firstLineOf.set(id, line);
    }
  }

  private decorate(view: EditorView): DecorationSet {
    const { family, units } = view.state.field(pointed);
    if (family.length + units.length === 0) return Decoration.none;
    const builder = new RangeSetBuilder<Decoration>();
    for (let offset = view.viewport.from; offset <= view.viewport.to;) {
      const line = view.state.doc.lineAt(offset);
      const related = this.familyOfLine.get(line.number)?.some((id) => family.includes(id));
      if (related) builder.add(line.from, line.from, relative);
      for (const mention of units.length > 0 ? mentions(line.text) : []) {
        if (!mention.units.some((unit) => units.includes(unit))) continue;
        builder.add(line.from + mention.from, line.from + mention.to, mention.isDef ? definition : use);
      }
      offset = line.to + 1;
    }
    return builder.finish();
  }

  private pointAt(offset: number | null): void {
    let found: Pointed = { family: [], units: [] };
    if (offset !== null && this.view && offset <= this.view.state.doc.length) {
      const line = this.view.state.doc.lineAt(offset);
      const register = mentions(line.text).find(
        ({ from, to }) => from <= offset - line.from && offset - line.from <= to,
      );
      found = { family: this.familyOfLine.get(line.number) ?? [], units: register?.units ?? [] };
    }
    if (JSON.stringify(found) === this.last) return;
    this.last = JSON.stringify(found);
    for (const member of members) {
      const units = found.units.filter((unit) => member.role === this.role || !unit.startsWith("%"));
      member.view?.dispatch({ effects: point.of({ family: found.family, units }) });
    }
  }

  familyOf(line: number): number[] {
    return this.familyOfLine.get(line) ?? [];
  }

  firstLineIn(family: number[]): number | undefined {
    return family.map((id) => this.firstLineOf.get(id)).find((line) => line !== undefined);
  }

  /** The top of the first line that belongs to `family`, and that line's height. */
  private locate(family: number[]): { top: number; height: number } | undefined {
    const number = this.firstLineIn(family);
    return number === undefined ? undefined : this.view?.lineBlockAt(lineNumbered(this.view.state.doc, number).from);
  }

  // Setting scrollTop moves this view alone, where scrollIntoView would move a narrow page too.
  private moveTo(top: number): void {
    if (this.view) this.view.scrollDOM.scrollTop = top;
  }

  private reveal(offset: number): void {
    if (!this.view || offset > this.view.state.doc.length) return;
    if (scrolling.leader !== this) scrolling.leader = undefined;
    const family = this.familyOfLine.get(this.view.state.doc.lineAt(offset).number) ?? [];
    for (const member of members) {
      const [block, scroller] = [member.locate(family), member.view?.scrollDOM];
      if (member === this || !block || !scroller) continue;
      const hidden =
        block.top < scroller.scrollTop || block.top + block.height > scroller.scrollTop + scroller.clientHeight;
      if (hidden) member.moveTo(block.top - scroller.clientHeight / 3);
    }
  }

  /** Brings the other panes level with the first visible instruction that they share with this one. */
  private lead(): void {
    if (!this.view || this.role !== "pane") return;
    const { view } = this;
    const scrolled = view.scrollDOM.scrollTop;
    const visible = view.viewportLineBlocks.filter((block) => block.top >= scrolled);
    const anchors =
      visible.length > 0 && visible[0] && visible[0].top - scrolled < 200
        ? visible
        : [view.lineBlockAtHeight(scrolled)];
    for (const member of members) {
      if (member === this || member.role !== "pane") continue;
      if (scrolled === 0) {
        member.moveTo(0);
        continue;
      }
      for (const anchor of anchors) {
        const block = member.locate(this.familyOfLine.get(view.state.doc.lineAt(anchor.from).number) ?? []);
        if (!block) continue;
        member.moveTo(block.top - (anchor.top - scrolled));
        break;
      }
    }
  }
}
