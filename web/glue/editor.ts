// The editor for the input.

import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { lintKeymap, setDiagnostics, type Diagnostic } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Annotation, EditorState, Transaction, type ChangeSpec } from "@codemirror/state";
import {
  drawSelection,
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  tooltips,
  type ViewUpdate,
} from "@codemirror/view";
import { changeBetween, lineNumbered, offsetOf } from "./dom";
import { completion, hover } from "./help";
import { Member } from "./relatives";
import { mir } from "./syntax";
import type { Mark, Range, Underline } from "./types";

/** Marks a change that the page made, and so need not hear about. */
const fromPage = Annotation.define<true>();

export class Editor {
  private readonly view: EditorView;
  private readonly member = new Member("editor");
  private cpu = "";

  /** `onChange` hears whether a paste replaced the whole text. `onSelect` hears lines, or 0 for none. */
  constructor(
    parent: HTMLElement,
    readOnly: boolean,
    private readonly onChange: (text: string, wholesale: boolean) => void,
    private readonly onSelect: (first: number, last: number) => void,
  ) {
    this.view = new EditorView({
      parent,
      extensions: [
        lineNumbers({
          domEventHandlers: { mousedown: (_, line, event) => this.pickLine(line.from, event as MouseEvent) },
        }),
        history(),
        drawSelection(),
        highlightSpecialChars(),
        mir,
        tooltips({ parent: document.querySelector<HTMLElement>("main") ?? parent }),
        hover(() => this.cpu),
        completion(() => this.cpu),
        keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
        this.member.extension(),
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
  }

  /** Changes only what differs, as one step to undo. */
  setText(text: string): void {
    const old = this.view.state.doc.toString();
    const fresh = text.replace(/\r\n?/g, "\n");
    if (old === fresh) return;
    const changes = changeBetween(old, fresh);
    const first = old === "" ? [Transaction.addToHistory.of(false)] : [];
    this.view.dispatch({ changes, annotations: [fromPage.of(true), isolateHistory.of("full"), ...first] });
    if (changes.from < Math.min(old.length, fresh.length) / 20) this.view.scrollDOM.scrollTo(0, 0);
  }

  /** Makes an edit as if the user had. */
  replace(range: Range, insert: string): void {
    const changes: ChangeSpec = { ...this.offsets(range), insert };
    this.view.dispatch({ changes, annotations: isolateHistory.of("full") });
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

  annotate(cpu: string, marks: Mark[], underlines: Underline[]): void {
    this.cpu = cpu;
    this.member.setMarks(marks);
    const diagnostics = underlines.map(({ range, severity, text }): Diagnostic => {
      const { from, to } = this.offsets(range);
      const line = this.view.state.doc.lineAt(from);
      const word = /^\S*/.exec(line.text.slice(from - line.from))?.[0].length ?? 0;
      return { from, to: to > from ? to : from + word, severity, message: text };
    });
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics));
  }

  private offsets(range: Range): { from: number; to: number } {
    const { doc } = this.view.state;
    const from = offsetOf(lineNumbered(doc, range.line), range.column);
    return { from, to: Math.max(from, offsetOf(lineNumbered(doc, range.endLine), range.endColumn)) };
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
    const { doc, selection } = update.state;
    if (update.docChanged) {
      const before = update.startState.doc.length;
      let [removed, inserted] = [0, 0];
      update.changes.iterChangedRanges((fromOld, toOld, fromNew, toNew) => {
        removed += toOld - fromOld;
        inserted += toNew - fromNew;
      });
      const pasted = update.transactions.some((transaction) => transaction.isUserEvent("input"));
      this.onChange(doc.toString(), pasted && removed >= before - 1 && inserted > 1);
    } else if (update.selectionSet) {
      const { from, to, empty } = selection.main;
      if (empty) this.onSelect(0, 0);
      else this.onSelect(doc.lineAt(from).number, doc.lineAt(to - 1).number);
    }
  }
}
