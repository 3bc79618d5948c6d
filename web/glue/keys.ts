// The keyboard outside the editor: shortcuts, and groups of controls that are one stop for Tab.

import { EditorView } from "@codemirror/view";

const TAKES_LETTERS = "select, textarea, input:not([type=checkbox]), [contenteditable=true]:not([aria-readonly])";
/** How many controls Page Up and Page Down skip. */
const PAGE = 8;

/** On a Mac, Option and a digit type a character. */
const isMac = navigator.userAgent.includes("Mac");

function digitOf(event: KeyboardEvent): string | undefined {
  if (event.metaKey) return undefined;
  if (isMac && event.ctrlKey) return /^Digit(\d)$/.exec(event.code)?.[1];
  // With Alt, the number pad enters character codes.
  return event.altKey && !event.code.startsWith("Numpad") ? /^\d$/.exec(event.key)?.[0] : undefined;
}

/** Whether the key asks for the next change or the previous one, if either. */
function directionOf(event: KeyboardEvent): "next" | "previous" | undefined {
  if (event.ctrlKey || event.metaKey || event.altKey) return undefined;
  if (event.key === "F7") return event.shiftKey ? "previous" : "next";
  if (event.target instanceof Element && event.target.closest(TAKES_LETTERS)) return undefined;
  return event.key === "n" ? "next" : event.key === "p" ? "previous" : undefined;
}

/** A key presses the button whose `data-key` is its digit, `next` or `previous`. */
export function listenForKeys(): void {
  window.addEventListener("keydown", (event) => {
    const key = digitOf(event) ?? directionOf(event);
    const button = key && document.querySelector<HTMLElement>(`[data-key="${key}"]`);
    if (!button) return;
    event.preventDefault();
    button.click();
  });
}

/** Brings a region into view and gives it the focus. A tap only scrolls, so that no keyboard covers the region. */
export function goToRegion(selector: string, isTap: boolean): void {
  const region = document.querySelector<HTMLElement>(selector);
  if (!region) return;
  region.scrollIntoView({ block: "start" });
  if (isTap) return;
  const code = region.querySelector<HTMLElement>(".cm-editor");
  const stops = ['.scroll [tabindex="0"]', '[tabindex="0"]', "input, select"];
  const stop = stops.map((stop) => region.querySelector<HTMLElement>(stop)).find(Boolean);
  (code ? EditorView.findFromDOM(code) : stop)?.focus();
}

/** Tab stops at one control of `group`, and the arrow keys, Home and End move among them. */
export function oneTabStop(group: HTMLElement): void {
  let visited: HTMLElement | undefined;
  const controls = () => [...group.querySelectorAll<HTMLElement>(":is(button, input):enabled")];
  const update = (): void => {
    const all = controls();
    const chosen = all.find((control) => control.matches(":checked, [aria-pressed=true]"));
    const stop = visited && all.includes(visited) ? visited : (chosen ?? all[0]);
    for (const control of all) control.tabIndex = control === stop ? 0 : -1;
  };
  group.addEventListener("focusin", ({ target }) => {
    if (target instanceof HTMLElement) visited = target;
    update();
  });
  group.addEventListener("keydown", (event) => {
    const all = controls();
    const at = all.findIndex((control) => control === event.target);
    const targets: Record<string, number | undefined> = {
      ArrowLeft: at - 1,
      ArrowUp: at - 1,
      ArrowRight: at + 1,
      ArrowDown: at + 1,
      PageUp: at - PAGE,
      PageDown: at + PAGE,
      Home: 0,
      End: all.length - 1,
    };
    const target = targets[event.key];
    if (target === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    all[Math.min(Math.max(target, 0), all.length - 1)]?.focus();
  });
  new MutationObserver(update).observe(group, {
    childList: true,
    subtree: true,
    attributeFilter: ["disabled", "aria-pressed"],
  });
  update();
}
