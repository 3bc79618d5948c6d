// The <mir-scope> element. It shows its written result until the reader changes something, or else its text until it is
// scrolled into view. Then it loads the playground in a frame, which takes over once it has its own result.

import { adopt } from "./element";
import { isPlainlyIr } from "./plainly-ir";
import type { Handover } from "./types";
import { Written } from "./written";

const page = new URL(".", (document.currentScript as HTMLScriptElement).src);
/** The attributes that are HTML's. All others go to the frame. */
const OF_HTML = /^(id|class|style|title|lang|dir|slot|hidden|role|(data|aria)-.*)$/;
/** These are no keys of a link, and have no bearing on the result. */
const OF_EMBED = ["panes", "theme", "readonly", "verbatim"];
/** If the first frame says nothing for this long, the others stop waiting for it. */
const PATIENCE_MS = 20_000;

const STYLE = `
:host { display: block; position: relative }
:host([hidden]) { display: none }
iframe { display: block; width: 100%; border: 0 }
iframe[inert] { position: absolute; top: 0; height: 100%; opacity: 0 }`;

interface FromFrame {
  mirscope?: string;
  height?: number;
  serial?: number;
}

/** Later frames wait for the first, so that they find its downloads cached. */
let firstLoaded: Promise<void> | undefined;

function dedent(text: string): string {
  const lines = text
    .replace(/^\s*\n/, "")
    .trimEnd()
    .split("\n");
  const indent = lines.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Infinity);
  return `${lines.map((line) => line.slice(indent)).join("\n")}\n`;
}

class MirScope extends HTMLElement {
  private readonly frame = document.createElement("iframe");
  private root: ShadowRoot | undefined;
  private written: Written | undefined;
  private isLoading = false;
  private serial = 0;
  private loaded: () => void = () => undefined;
  private readonly sight = new IntersectionObserver(
    (entries) => {
      if (entries.some((entry) => entry.isIntersecting)) void this.load();
    },
    { rootMargin: "200px" },
  );

  connectedCallback(): void {
    // A script that is not deferred meets the element before its content.
    if (document.readyState === "loading") {
      document.addEventListener("DOMContentLoaded", this.start);
    } else {
      this.start();
    }
  }

  disconnectedCallback(): void {
    window.removeEventListener("message", this.hear);
    this.sight.disconnect();
  }

  private readonly start = (): void => {
    window.addEventListener("message", this.hear);
    this.root ??= this.prepare();
    if (!this.written && !this.isLoading) this.sight.observe(this);
  };

  private prepare(): ShadowRoot {
    const root = this.shadowRoot ?? this.attachShadow({ mode: "open" });
    // Only the parser of a whole document makes a shadow root of the template; `innerHTML` does not.
    const template = this.querySelector<HTMLTemplateElement>("template[shadowrootmode]");
    if (template) root.append(template.content);
    adopt(root, STYLE);
    const settings = this.settings().filter(([key]) => !OF_EMBED.includes(key));
    if (Written.isFor(root, settings, this.text())) {
      this.written = new Written(this, root, this.text(), this.changed);
    } else {
      root.replaceChildren(document.createElement("slot"));
    }
    return root;
  }

  private settings(): [string, string][] {
    return [...this.attributes].filter(({ name }) => !OF_HTML.test(name)).map(({ name, value }) => [name, value]);
  }

  private text(): string {
    return this.hasAttribute("verbatim") ? this.textContent : dedent(this.textContent);
  }

  private readonly changed = (): void => {
    if (this.isLoading) {
      this.handOver();
    } else {
      void this.load();
    }
  };

  private async load(): Promise<void> {
    this.sight.disconnect();
    this.isLoading = true;
    let query = isPlainlyIr(this.text()) ? "?embed&named&ir" : "?embed&named";
    if (firstLoaded) {
      await firstLoaded;
      query += "&later";
    } else {
      firstLoaded = new Promise((resolve) => {
        this.loaded = resolve;
        setTimeout(resolve, PATIENCE_MS);
      });
    }
    // Unlike its address, a frame's name may be of any length, and no server sees it.
    this.frame.name = new URLSearchParams(this.settings()).toString();
    this.frame.title = "mirscope: MIR, its passes and its assembly";
    this.frame.allow = "clipboard-write";
    // It is transparent and not hidden, since a browser does not lay out a hidden frame.
    this.frame.inert = true;
    this.frame.src = page.href + query;
    this.root?.append(this.frame);
  }

  private handOver(): void {
    const changes = this.written?.changes() ?? { text: this.text(), settings: [], boxes: [] };
    const handover: Handover = { serial: ++this.serial, ...changes };
    this.frame.contentWindow?.postMessage({ mirscope: "input", ...handover }, "*");
  }

  private showFrame(): void {
    const hadFocus = this.root?.activeElement;
    this.frame.inert = false;
    if (hadFocus) {
      this.frame.focus({ preventScroll: true });
      this.frame.contentWindow?.postMessage({ mirscope: "focus" }, "*");
    }
    for (const child of [...(this.root?.children ?? [])]) if (child !== this.frame) child.remove();
  }

  private readonly hear = ({ source, data }: MessageEvent<FromFrame | null>): void => {
    if (source === null || source !== this.frame.contentWindow || !data) return;
    if (data.mirscope === "listening") this.handOver();
    if (data.mirscope === "loaded") this.loaded();
    if (data.mirscope === "answered" && data.serial === this.serial && this.frame.inert) this.showFrame();
    if (!this.frame.inert) this.frame.style.height = `${String(Number(data.height))}px`;
  };
}

if (!customElements.get("mir-scope")) customElements.define("mir-scope", MirScope);
