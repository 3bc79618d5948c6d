// Undo beyond the editor's text: it takes back the controls that changed with an edit, and works from any button.

import { historyKeymap, invertedEffects, redo, undo } from "@codemirror/commands";
import { Annotation, StateEffect, type Extension, type Transaction } from "@codemirror/state";
import { keymap, runScopeHandlers, ViewPlugin } from "@codemirror/view";

/** Marks an edit after which the page sets its controls. */
export const setsControls = Annotation.define<boolean>();
const restoreControls = StateEffect.define<unknown>();

/** Whether a paste took the place of the whole text, which resets controls too. */
export function replacesAll(transaction: Transaction): boolean {
  let [removed, inserted] = [0, 0];
  transaction.changes.iterChangedRanges((fromOld, toOld, fromNew, toNew) => {
    removed += toOld - fromOld;
    inserted += toNew - fromNew;
  });
  return transaction.isUserEvent("input") && removed >= transaction.startState.doc.length - 1 && inserted > 1;
}

/** The controls that Undo or Redo brings back, if any. */
export function controlsAfter(transactions: readonly Transaction[]): unknown {
  return transactions.flatMap(({ effects }) => effects).find((effect) => effect.is(restoreControls))?.value;
}

/** `read` gives the controls, which are still those from before the edit. */
export function undoControls(read: () => unknown): Extension {
  return invertedEffects.of((transaction) => {
    const changesThem =
      transaction.annotation(setsControls) === true ||
      replacesAll(transaction) ||
      controlsAfter([transaction]) !== undefined;
    return transaction.docChanged && changesThem ? [restoreControls.of(read())] : [];
  });
}

const OWN_UNDO = "input:not([type=checkbox]), textarea, [contenteditable=true]";

export const undoAnywhere: Extension = [
  keymap.of(historyKeymap.filter(({ run }) => run === undo || run === redo).map((key) => ({ ...key, scope: "page" }))),
  ViewPlugin.define((view) => {
    const pressed = (event: KeyboardEvent): void => {
      if (event.defaultPrevented || (event.target instanceof Element && event.target.closest(OWN_UNDO))) return;
      if (runScopeHandlers(view, event, "page")) event.preventDefault();
    };
    window.addEventListener("keydown", pressed);
    return {
      destroy: () => {
        window.removeEventListener("keydown", pressed);
      },
    };
  }),
];
