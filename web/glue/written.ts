// The result that core/api/src/embed wrote into a snippet. This colours it and lets the reader use its controls, and moves
// nothing by a pixel. Stored snippets depend on the class names that it looks for.

import { adopt, element } from "./element";
import { fold } from "./fold";
import { rulesOf, tokens, type Rule } from "./tokens";
import type { Handover } from "./types";

/** The build fills this in, from `public/styles/written.css`. */
declare const WRITTEN_STYLE: string;

/** Text of more lines stays black, so that the host's page is never held up. */
const MAX_COLOURED = 1000;
const SLOW_MS = 30_000;

/** As `fingerprint` in result.rs. */
function fingerprint(settings: [string, string][], text: string): number {
  const lines = settings.map(([key, value]) => `${key}=${value}\n`).sort();
  const bytes = new TextEncoder().encode(lines.join("") + text);
  return bytes.reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193), 0x811c9dc5) >>> 0;
}

/** Wraps the words of `row`, around and within its marks. */
function rulesWithin(part: Element | null): Rule[] {
  return rulesOf[(["ir", "dag"] as const).find((notation) => part?.querySelector(`.code.${notation}`)) ?? "mir"];
}

function colour(row: Element, rules: Rule[]): void {
  const texts = [...row.childNodes].map((child) => child.firstChild ?? child).filter((node) => node instanceof Text);
  for (const [word, kind] of tokens(row.textContent, rules)) {
    for (let left = word.length; left > 0;) {
      const text = texts.shift();
      if (!text) return;
      if (text.length > left) texts.unshift(text.splitText(left));
      left -= text.length;
      if (kind) text.replaceWith(element("span", `tok-${kind}`, text.data));
    }
  }
}

export class Written {
  private readonly area = document.createElement("textarea");
  private readonly selects: HTMLSelectElement[];
  private readonly boxes: HTMLInputElement[];
  private isEdited = false;

  /** Whether `root` holds a result, and the author has changed nothing since it was written. */
  static isFor(root: ShadowRoot, settings: [string, string][], text: string): boolean {
    return root.querySelector<HTMLElement>(".written")?.dataset.of === String(fingerprint(settings, text));
  }

  constructor(
    host: HTMLElement,
    private readonly root: ShadowRoot,
    private readonly text: string,
    onChange: () => void,
  ) {
    const style = root.querySelector("style");
    if (style && !style.sheet) adopt(root, style.textContent);
    adopt(root, WRITTEN_STYLE);
    for (const section of root.querySelectorAll("section")) {
      const rules = section.matches(".before, .after") ? rulesWithin(section) : rulesOf.assembly;
      for (const row of section.querySelectorAll("p")) colour(row, rules);
    }
    this.showInput(host);
    for (const code of root.querySelectorAll<HTMLElement>(".code")) {
      if (code.parentElement) fold(code.parentElement, code, code);
    }
    this.selects = [...root.querySelectorAll("select")];
    this.boxes = [...root.querySelectorAll("input")];
    for (const select of this.selects) this.fill(select);
    for (const control of [...this.selects, ...this.boxes]) control.disabled = false;
    root.addEventListener("input", onChange);
    root.addEventListener("input", this.showLoading, { once: true });
    // A host's own shortcuts, such as mdBook's arrow keys, cannot see that a field in here has the focus.
    root.addEventListener("keydown", (event) => {
      event.stopPropagation();
    });
  }

  private fill(select: HTMLSelectElement): void {
    const cpus = this.root.querySelector<HTMLElement>("[data-cpus]")?.dataset.cpus?.split(" ") ?? [];
    select.append(...cpus.filter((cpu) => cpu !== select.value).map((cpu) => new Option(cpu)));
  }

  /** A transparent text area lies over the coloured lines. */
  private showInput(host: HTMLElement): void {
    const [first = 0, last = 0] = host.getAttribute("lines")?.split("-").map(Number) ?? [];
    const rows = element("div", "");
    const rules = rulesWithin(this.root.querySelector(".input"));
    const draw = (): void => {
      const lines = this.area.value.split("\n");
      rows.replaceChildren();
      for (const [at, line] of lines.entries()) {
        const row = rows.appendChild(element("p", first <= at + 1 && at + 1 <= last ? "selected" : "", line));
        row.dataset.n = String(at + 1);
        if (lines.length <= MAX_COLOURED) colour(row, rules);
      }
    };
    Object.assign(this.area, { value: this.text, ariaLabel: "MIR input", spellcheck: false, wrap: "off" });
    this.area.autocapitalize = "off";
    this.area.readOnly = host.hasAttribute("readonly");
    this.area.addEventListener("input", () => {
      this.isEdited = true;
      draw();
    });
    rows.ariaHidden = "true";
    draw();
    const code = this.root.querySelector(".input .code");
    code?.removeAttribute("tabindex");
    code?.replaceChildren(element("div", "text", rows, this.area));
    code?.scrollTo(0, rows.querySelector<HTMLElement>(".selected")?.offsetTop ?? 0);
  }

  private readonly showLoading = (): void => {
    const status = element("span", "status", "Loading the compiler…");
    status.role = "status";
    this.root.querySelector(".controls")?.append(status);
    this.root.querySelector(".panes")?.classList.add("stale");
    setTimeout(() => (status.textContent = "The compiler has not arrived. This is the earlier result."), SLOW_MS);
  };

  changes(): Omit<Handover, "serial"> {
    const settings: [string, string][] = [];
    const [select] = this.selects;
    if (select && this.selects.some((each) => each.selectedIndex > 0)) {
      settings.push([select.name, this.selects.map((each) => each.value).join()]);
    }
    const boxes = this.boxes.map((box): [string, boolean] => [box.parentElement?.textContent ?? "", box.checked]);
    const named = (checked: boolean) => boxes.flatMap((box) => (box[1] === checked ? [box[0]] : [])).join();
    // The pipeline's boxes are the passes that the author left out.
    const isPipeline = this.boxes.some((box) => !box.defaultChecked);
    if (this.boxes.some((box) => box.checked !== box.defaultChecked)) {
      settings.push(["mode", isPipeline ? "pipeline" : "passes"]);
      settings.push(isPipeline ? ["disable", named(false)] : ["passes", named(true)]);
    }
    const focused = this.root.activeElement;
    const control = [...this.root.querySelectorAll("select, input")].findIndex((each) => each === focused);
    return {
      // A text area has its own line ends.
      text: this.isEdited ? this.area.value : this.text,
      settings,
      boxes: isPipeline ? [] : boxes,
      caret: focused === this.area ? this.area.selectionEnd : undefined,
      control: control < 0 ? undefined : control,
    };
  }
}
