// The editor for the input.

import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { diagnosticCount, lintKeymap, setDiagnostics, type Diagnostic } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Annotation, Compartment, EditorState, StateEffect, StateField, Transaction } from "@codemirror/state";
import {
  Decoration,
  drawSelection,
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  tooltips,
  type DecorationSet,
  type ViewUpdate,
} from "@codemirror/view";
import { changeBetween, changedLines, lineNumbered, offsetOf } from "./dom";
import { fold } from "./fold";
import { completion, hover } from "./help";
import { measureOnResize } from "./measure";
import { Member } from "./relatives";
import { syntaxOf } from "./syntax";
import type { Mark, Notation, Range, Underline } from "./types";
import { controlsAfter, replacesAll, setsControls, undoAnywhere, undoControls } from "./undo";

/** Marks a change that the page made, and so need not hear about. */
const fromPage = Annotation.define<true>();

const dim = StateEffect.define<DecorationSet>();
const dimmed = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (marks, { effects, changes }) => effects.find((effect) => effect.is(dim))?.value ?? marks.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});
const leftOutMark = Decoration.mark({ class: "left-out", attributes: { title: "Left out: this is not read as code" } });

/** The editor has one kind of line end. */
const normalised = (text: string): string => text.replace(/\r\n?/g, "\n");

export class Editor {
  private readonly view: EditorView;
  private readonly member = new Member("editor");
  private readonly syntax = new Compartment();
  private readonly forMir = [syntaxOf.mir, hover(() => this.cpu), completion(() => this.cpu)];
  private cpu = "";

  /**
   * `onChange` hears whether a paste replaced the whole text, and the controls if Undo or Redo brings any back. Those
   * are what `readControls` gave at the time.
   */
  constructor(
    parent: HTMLElement,
    readOnly: boolean,
    private readonly onChange: (text: string, wholesale: boolean, controls: unknown) => void,
    private readonly onSelect: () => void,
    readControls: () => unknown,
  ) {
    this.view = new EditorView({
      parent,
      extensions: [
        lineNumbers({
          domEventHandlers: { mousedown: (_, line, event) => this.pickLine(line.from, event as MouseEvent) },
        }),
        history(),
        undoControls(readControls),
        undoAnywhere,
        dimmed,
        drawSelection({ drawRangeCursor: false }),
        highlightSpecialChars(),
        this.syntax.of(this.forMir),
        tooltips({ parent: document.querySelector<HTMLElement>("main") ?? parent }),
        keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
        this.member.extension(),
        measureOnResize,
        EditorState.readOnly.of(readOnly),
        EditorView.contentAttributes.of({ "aria-label": "MIR input", tabindex: "0" }),
        EditorView.updateListener.of((update) => {
          this.report(update);
        }),
        // The page opens a dropped file in place of the text.
        EditorView.domEventHandlers({ drop: (event) => Boolean(event.dataTransfer?.files.length) }),
      ],
    });
    this.member.join(this.view);
    fold(parent, this.view.scrollDOM, this.view.contentDOM);
  }

  /** Shows another experiment's text, with nothing selected, as one step to undo. */
  setText(text: string): void {
    const { doc, selection } = this.view.state;
    const [old, fresh] = [doc.toString(), normalised(text)];
    if (old === fresh) {
      this.view.dispatch({ selection: { anchor: selection.main.head }, annotations: fromPage.of(true) });
      return;
    }
    const changes = this.view.state.changes(changeBetween(old, fresh));
    const first = old === "" ? [Transaction.addToHistory.of(false)] : [];
    this.view.dispatch({
      changes,
      selection: { anchor: changes.mapPos(selection.main.head) },
      annotations: [fromPage.of(true), setsControls.of(true), isolateHistory.of("full"), ...first],
    });
    if (changes.touchesRange(0, Math.min(old.length, fresh.length) / 20)) this.view.scrollDOM.scrollTo(0, 0);
  }

  /** Puts `text` in `range`, or else in place of all, as one step to undo. Gives the whole new text. */
  amend(range: Range | undefined, text: string, withControls: boolean): string {
    const { state } = this.view;
    const changes = state.changes(
      range ? { ...this.offsets(range), insert: text } : changedLines(state.doc.toString(), normalised(text)),
    );
    // A selection stays on its lines, and goes if they do.
    const anchor = changes.mapPos(state.selection.main.from, 1);
    const head = Math.max(anchor, changes.mapPos(state.selection.main.to, -1));
    this.view.dispatch({
      changes,
      selection: { anchor, head },
      annotations: [fromPage.of(true), setsControls.of(withControls), isolateHistory.of("full")],
    });
    return this.view.state.doc.toString();
  }

  /** The first and the last. */
  selectedLines(): [number, number] | undefined {
    const { doc, selection } = this.view.state;
    const { from, to, empty } = selection.main;
    return empty ? undefined : [doc.lineAt(from).number, doc.lineAt(to - 1).number];
  }

  selectLines(first: number, last: number): void {
    const { doc } = this.view.state;
    const selection = { anchor: lineNumbered(doc, first).from, head: lineNumbered(doc, last).to };
    const effects = EditorView.scrollIntoView(selection.anchor, { y: "nearest", yMargin: 60 });
    this.view.dispatch({ selection, effects, annotations: fromPage.of(true) });
  }

  goTo(range: Range): void {
    const anchor = this.offsets(range).from;
    this.view.dispatch({
      selection: { anchor },
      effects: EditorView.scrollIntoView(anchor, { y: "center" }),
      userEvent: "select",
    });
    this.view.focus();
  }

  annotate(cpu: string, notation: Notation, marks: Mark[], underlines: Underline[], leftOut: Range[]): void {
    this.cpu = cpu;
    const syntax = notation === "ir" ? syntaxOf.ir : this.forMir;
    if (this.syntax.get(this.view.state) !== syntax) this.view.dispatch({ effects: this.syntax.reconfigure(syntax) });
    this.member.setMarks(marks);
    const diagnostics = underlines.map(({ range, severity, text }): Diagnostic => {
      const { from, to } = this.offsets(range);
      const line = this.view.state.doc.lineAt(from);
      const word = /^\S*/.exec(line.text.slice(from - line.from))?.[0].length ?? 0;
      return { from, to: to > from ? to : from + word, severity, message: text };
    });
    const stretches = leftOut.map((range) => this.offsets(range)).filter(({ from, to }) => from < to);
    const dimming = stretches.map(({ from, to }) => leftOutMark.range(from, to));
    const { state } = this.view;
    if (diagnostics.length + dimming.length + diagnosticCount(state) + state.field(dimmed).size === 0) return;
    this.view.dispatch(setDiagnostics(state, diagnostics), {
      effects: dim.of(Decoration.set(dimming, true)),
    });
  }

  private offsets(range: Range): { from: number; to: number } {
    const { doc } = this.view.state;
    const from = offsetOf(lineNumbered(doc, range.line), range.column);
    const to = range.endLine > doc.lines ? doc.length : offsetOf(lineNumbered(doc, range.endLine), range.endColumn);
    return { from, to: Math.max(from, to) };
  }

  /** A click on a line's number selects it, and with Shift the lines up to it. */
  private pickLine(offset: number, event: MouseEvent): boolean {
    const { doc, selection } = this.view.state;
    const [line, other] = [doc.lineAt(offset), doc.lineAt(event.shiftKey ? selection.main.anchor : offset)];
    const picked = { anchor: Math.min(line.from, other.from), head: Math.max(line.to, other.to) };
    this.view.dispatch({ selection: picked, userEvent: "select" });
    return true;
  }

  private report(update: ViewUpdate): void {
    if (update.transactions.some((transaction) => transaction.annotation(fromPage))) return;
    if (update.docChanged) {
      const { transactions } = update;
      this.onChange(update.state.doc.toString(), transactions.some(replacesAll), controlsAfter(transactions));
    } else if (update.selectionSet) {
      this.onSelect();
    }
  }
}
