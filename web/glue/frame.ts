// The embedded page's side of its talk with a <mir-scope> element. Only heights and the host's own MIR cross over.

import { EditorView } from "@codemirror/view";
import { compilerLoaded } from "./compiler";
import type { Handover } from "./types";

/** Time for the panes to measure their lines. A frame that is out of view gets no animation frames to wait for. */
const LAYOUT_MS = 80;

/** The newest that the page has been given. */
let handover: Handover | undefined;

function tell(mirscope: string, serial?: number): void {
  const height = Math.ceil(document.body.getBoundingClientRect().height);
  window.parent.postMessage({ mirscope, height, serial }, "*");
}

/** The reader goes on where they were in the written result. */
function takeFocus(): void {
  const { caret, control } = handover ?? {};
  const code = document.querySelector<HTMLElement>(".editor .cm-editor");
  const view = code && EditorView.findFromDOM(code);
  if (view && caret !== undefined) {
    view.dispatch({ selection: { anchor: Math.min(caret, view.state.doc.length) }, scrollIntoView: true });
    view.focus();
  } else if (control !== undefined) {
    document.querySelectorAll<HTMLElement>("select, input[type=checkbox]")[control]?.focus();
  }
}

export function joinHost(onHandover: (handover: Handover) => void): void {
  window.addEventListener("message", ({ source, data }: MessageEvent<({ mirscope?: unknown } & Handover) | null>) => {
    if (source !== window.parent) return;
    if (data?.mirscope === "input") {
      handover = data;
      onHandover(data);
    } else if (data?.mirscope === "focus") {
      takeFocus();
    }
  });
  new ResizeObserver(() => {
    tell("height");
  }).observe(document.body);
  tell("listening");
  void compilerLoaded.then(() => {
    tell("loaded");
  });
}

/** The page has drawn a result, so the element may show the frame. */
export function tellAnswered(): void {
  const serial = handover?.serial;
  setTimeout(() => {
    tell("answered", serial);
  }, LAYOUT_MS);
}

/** Opens a tab or, in a sandbox that allows none, takes this frame to the full page. */
export function openPage(link: string): void {
  const tab = window.open(link);
  if (tab) {
    tab.opener = null;
  } else {
    location.assign(link);
  }
}
