// A read-only pane: llc's text with its changes, remarks and register pressure.

import { standardKeymap } from "@codemirror/commands";
import { searchKeymap } from "@codemirror/search";
import {
  Compartment,
  EditorState,
  RangeSet,
  StateEffect,
  StateField,
  Text,
  type ChangeSpec,
  type Line,
  type Range,
} from "@codemirror/state";
import {
  Decoration,
  EditorView,
  gutter,
  GutterMarker,
  keymap,
  tooltips,
  WidgetType,
  type DecorationSet,
} from "@codemirror/view";
import { changeBetween, lineNumbered, offsetOf } from "./dom";
import { element } from "./element";
import { fold } from "./fold";
import { hover } from "./help";
import { measureOnResize } from "./measure";
import { Member } from "./relatives";
import { syntaxOf } from "./syntax";
import type { Mark, Notation, Remark } from "./types";

interface Content {
  text: string;
  notation: Notation;
  /** The number that each line has in llc's whole output. */
  numbers: number[];
  marks: Mark[];
  cpu: string;
  wrap: boolean;
}

interface Shown {
  numbers: number[];
  marks: Map<number, Mark>;
  /** The highest pressure, which fills a bar. */
  peak: number;
  decorations: DecorationSet;
}

/** How far below a view's edge CodeMirror looks for its top line, in pixels. */
const ANCHOR_INSET = 8;

/** The room above a change that a pane has gone to, in pixels. */
const LEAD_IN = 48;
/** How far past a change to look for an instruction that another pane has too, in lines. */
const RELATIVES_WITHIN = 50;

const signs = { same: "", added: "+", removed: "−", edited: "~", moved: "↕" };
const remarkSigns = { done: "↳", declined: "∅", warning: "⚠", error: "✗" };
const editedStretch = Decoration.mark({ class: "edit" });

class Remarks extends WidgetType {
  constructor(private readonly remarks: Remark[]) {
    super();
  }

  override eq(other: Remarks): boolean {
    return JSON.stringify(other.remarks) === JSON.stringify(this.remarks);
  }

  override get estimatedHeight(): number {
    return 17 * this.remarks.length;
  }

  toDOM(): HTMLElement {
    const row = ({ pass, text, kind }: Remark) =>
      element("div", `remark ${kind}`, `${remarkSigns[kind]} ${text} `, element("span", "pass", pass));
    return element("div", "remarks", ...this.remarks.map(row));
  }
}

/** What stands left of a line: its number, its pressure and the sign of its change. */
class Margin extends GutterMarker {
  constructor(
    private readonly number: number,
    private readonly mark?: Mark,
    private readonly peak = 0,
  ) {
    super();
    this.elementClass = mark?.change ?? "";
  }

  override eq(other: Margin): boolean {
    const shape = ({ number, mark, peak }: Margin): string =>
      [number, peak, mark?.change, mark?.pressure?.vgprs, mark?.pressure?.sgprs].join();
    return shape(other) === shape(this);
  }

  override toDOM(): HTMLElement {
    const cells = [element("span", "number", String(this.number))];
    if (this.peak > 0) {
      const cell = element("span", "pressure");
      if (this.mark?.pressure) {
        const { vgprs, sgprs } = this.mark.pressure;
        cell.title = `Live here: ${String(vgprs)} VGPRs (upper bar), ${String(sgprs)} SGPRs (lower bar)`;
        cell.style.setProperty("--vgprs", String(vgprs / this.peak));
        cell.style.setProperty("--sgprs", String(sgprs / this.peak));
      }
      cells.push(cell);
    }
    const sign = element("span", "sign", signs[this.mark?.change ?? "same"]);
    if (this.mark && this.mark.change !== "same") sign.title = this.mark.change;
    return element("span", "margin", ...cells, sign);
  }
}

const show = StateEffect.define<Shown>();
const shown = StateField.define<Shown>({
  create: () => ({ numbers: [], marks: new Map(), peak: 0, decorations: Decoration.none }),
  update: (value, transaction) => transaction.effects.find((effect) => effect.is(show))?.value ?? value,
  provide: (field) => EditorView.decorations.from(field, (value) => value.decorations),
});

const margin = gutter({
  lineMarker(view, block) {
    const { numbers, marks, peak } = view.state.field(shown);
    const line = view.state.doc.lineAt(block.from).number;
    const number = numbers[line - 1];
    return number ? new Margin(number, marks.get(line), peak) : null;
  },
  lineMarkerChange: (update) => update.startState.field(shown) !== update.state.field(shown),
});

function decorate(doc: Text, marks: Mark[]): DecorationSet {
  const ranges: Range<Decoration>[] = [];
  for (const { line: number, change, edits = [], remarks } of marks) {
    if (change === "same" && !remarks) continue;
    const line = lineNumbered(doc, number);
    if (change !== "same") ranges.push(Decoration.line({ class: change }).range(line.from));
    for (const [from, to] of edits.map((edit) => [offsetOf(line, edit[0]), offsetOf(line, edit[1])] as const)) {
      if (from < to) ranges.push(editedStretch.range(from, to));
    }
    if (remarks) ranges.push(Decoration.widget({ widget: new Remarks(remarks), block: true, side: 1 }).range(line.to));
  }
  return RangeSet.of(ranges, true);
}

/** Puts a line near the top. CodeMirror's own way would scroll the page, or an embed's host, as well. */
const scrollAlone = EditorView.scrollHandler.of((view, range, { y }) => {
  if (y !== "start") return false;
  const { top } = view.lineBlockAt(range.head);
  // A line in the upper half of the first screen is better seen with the start of its function.
  view.scrollDOM.scrollTop = top < view.scrollDOM.clientHeight / 2 ? 0 : top - LEAD_IN;
  return true;
});

export class Listing {
  private readonly view: EditorView;
  private readonly member = new Member("pane");
  private readonly wrapping = new Compartment();
  private readonly syntax = new Compartment();
  private notation?: Notation;
  private cpu = "";

  constructor(parent: HTMLElement, label: string) {
    this.view = new EditorView({
      parent,
      extensions: [
        shown,
        margin,
        scrollAlone,
        this.syntax.of([]),
        tooltips({ parent: document.querySelector<HTMLElement>("main") ?? parent }),
        this.wrapping.of([]),
        keymap.of([...standardKeymap, ...searchKeymap]),
        this.member.extension(),
        measureOnResize,
        EditorState.readOnly.of(true),
        // Marks count lines as the core does, so a carriage return in a string breaks none.
        EditorState.lineSeparator.of("\n"),
        EditorState.tabSize.of(2),
        EditorView.contentAttributes.of({ "aria-label": label, inputmode: "none", tabindex: "0" }),
      ],
    });
    this.member.join(this.view);
    fold(parent, this.view.scrollDOM, this.view.contentDOM);
  }

  show({ text, notation, numbers, marks, cpu, wrap }: Content): void {
    const doc = Text.of(text.split("\n"));
    const peak = marks.reduce(
      (peak, { pressure }) => (pressure ? Math.max(peak, pressure.vgprs, pressure.sgprs, 4) : peak),
      0,
    );
    const content = {
      numbers,
      marks: new Map(marks.map((mark) => [mark.line, mark])),
      peak,
      decorations: decorate(doc, marks),
    };
    this.cpu = cpu;
    this.member.setMarks(marks);
    this.view.dom.style.setProperty("--digits", String(String(numbers.at(-1) ?? 0).length));
    const isWrapped = this.wrapping.get(this.view.state) === EditorView.lineWrapping;
    const rewrap = wrap === isWrapped ? [] : [this.wrapping.reconfigure(wrap ? EditorView.lineWrapping : [])];
    const syntax = [syntaxOf[notation], notation === "mir" ? hover(() => this.cpu) : []];
    const recolour = notation === this.notation ? [] : [this.syntax.reconfigure(syntax)];
    this.notation = notation;
    this.view.dispatch({
      changes: this.changesTo(doc, text),
      effects: [show.of(content), ...rewrap, ...recolour],
    });
  }

  /** CodeMirror keeps the top line in place, and would go to the start of a change that swallows it. So that is cut there. */
  private changesTo(doc: Text, text: string): ChangeSpec {
    const old = this.view.state.doc;
    const change = changeBetween(old.toString(), text);
    if (old.lineAt(change.from).to >= change.to) return change;
    const top = old.lineAt(this.view.lineBlockAtHeight(this.view.scrollDOM.scrollTop + ANCHOR_INSET).from);
    const cut = lineNumbered(doc, top.number).from - change.from;
    if (top.from <= change.from || top.from >= change.to || cut < 0) return change;
    return [
      { from: change.from, to: top.from, insert: change.insert.slice(0, cut) },
      { from: top.from, to: change.to, insert: change.insert.slice(cut) },
    ];
  }

  /** Goes to the line that has this number in llc's whole output. */
  goTo(number: number): void {
    const at = this.view.state.field(shown).numbers.indexOf(number);
    if (at < 0) return;
    const anchor = this.view.state.doc.line(at + 1).from;
    this.view.dispatch({
      selection: { anchor },
      effects: EditorView.scrollIntoView(anchor, { y: "center" }),
      userEvent: "select",
    });
  }

  /** The line on show that has this number in llc's whole output. */
  private lineOf(number: number): Line {
    return lineNumbered(this.view.state.doc, this.view.state.field(shown).numbers.indexOf(number) + 1);
  }

  /** Such a pane is as long as its text, and it is the page that scrolls. */
  isUnfolded(): boolean {
    return this.view.dom.closest(".unfolded") !== null && this.view.inView;
  }

  /** The numbers, in llc's whole output, of the first and the last line in view. */
  inView(): [number, number] {
    const { doc } = this.view.state;
    const { numbers } = this.view.state.field(shown);
    const box = this.view.scrollDOM.getBoundingClientRect();
    const lineAt = (y: number) => doc.lineAt(this.view.lineBlockAtHeight(y - this.view.documentTop).from).number;
    const isUnfolded = this.isUnfolded();
    const top = lineAt(isUnfolded ? Math.max(box.top, 0) : box.top);
    const bottom = lineAt(isUnfolded ? Math.min(box.bottom, innerHeight) : box.bottom);
    // A gap between functions has no number, and the line after it has.
    const numberOf = (line: number) => Math.max(numbers[line - 1] ?? 0, numbers[line - 2] ?? 0);
    return [numberOf(top), numberOf(bottom)];
  }

  hasChangeBetween(firstNumber: number, lastNumber: number): boolean {
    const { marks } = this.view.state.field(shown);
    const last = this.lineOf(lastNumber).number;
    for (let line = this.lineOf(firstNumber).number; line <= last; line++) {
      if ((marks.get(line)?.change ?? "same") !== "same") return true;
    }
    return false;
  }

  /** Puts the line with this number near the top, and the cursor on it. */
  place(number: number): void {
    const anchor = this.lineOf(number).from;
    this.view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "start" }) });
  }

  /** Places the relative of the first instruction, from `number` on, that `other` shares with this pane. */
  follow(other: Listing, number: number): void {
    const first = other.lineOf(number).number;
    for (let line = first; line < first + RELATIVES_WITHIN; line++) {
      const relative = this.member.firstLineIn(other.member.familyOf(line));
      if (relative === undefined) continue;
      this.place(this.view.state.field(shown).numbers[relative - 1] ?? 0);
      return;
    }
  }

  /** Lights up the cursor's line and its relatives, and scrolls the page to it if the pane is unfolded. */
  pointAtCursor(): void {
    const anchor = this.view.state.selection.main.head;
    const effects = this.isUnfolded() ? EditorView.scrollIntoView(anchor, { y: "center" }) : [];
    this.view.dispatch({ selection: { anchor }, effects, userEvent: "select" });
  }

  destroy(): void {
    this.member.leave();
    this.view.destroy();
  }
}
