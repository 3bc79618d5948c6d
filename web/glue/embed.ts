// The <mir-scope> element: shows its text until it is scrolled into view, and then the playground in a frame.

const page = new URL(".", (document.currentScript as HTMLScriptElement).src);
/** The keys of a link, and then what only an embed has. */
const PASSED_ON = [
  ...["llvm", "cpu", "triple", "mattr", "passes", "start", "mode", "disable", "function", "run", "step", "lines"],
  ...["view", "compare", "defaults"],
  ...["panes", "theme", "readonly"],
];
/** If the first frame says nothing for this long, the others stop waiting for it. */
const PATIENCE_MS = 20_000;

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
  private readonly fallback = document.createElement("slot");
  private loaded: () => void = () => undefined;
  private readonly sight = new IntersectionObserver(
    (entries) => {
      if (entries.some((entry) => entry.isIntersecting)) void this.load();
    },
    { rootMargin: "200px" },
  );

  connectedCallback(): void {
    this.style.display ||= "block";
    window.addEventListener("message", this.hear);
    if (!this.frame.src) this.sight.observe(this);
  }

  disconnectedCallback(): void {
    window.removeEventListener("message", this.hear);
    this.sight.disconnect();
  }

  private async load(): Promise<void> {
    this.sight.disconnect();
    const query = new URLSearchParams({ embed: "" });
    if (firstLoaded) {
      await firstLoaded;
      query.set("later", "");
    } else {
      firstLoaded = new Promise((resolve) => {
        this.loaded = resolve;
        setTimeout(resolve, PATIENCE_MS);
      });
    }
    for (const name of PASSED_ON) {
      const value = this.getAttribute(name);
      if (value !== null) query.set(name, value);
    }
    this.frame.title = "mirscope: MIR, its passes and its assembly";
    this.frame.allow = "clipboard-write";
    this.frame.style.cssText = "display: block; width: 100%; height: 0; border: 0; visibility: hidden";
    this.frame.src = `${page.href}?${query.toString()}`;
    (this.shadowRoot ?? this.attachShadow({ mode: "open" })).replaceChildren(this.frame, this.fallback);
  }

  private readonly hear = ({ source, data }: MessageEvent<{ mirscope?: string; height?: number } | null>): void => {
    if (source === null || source !== this.frame.contentWindow) return;
    if (data?.mirscope === "listening") {
      const text = this.hasAttribute("verbatim") ? this.textContent : dedent(this.textContent);
      this.frame.contentWindow.postMessage({ mirscope: "input", text }, "*");
      // A browser does not lay out a hidden frame, so it must show before it can tell its height.
      this.frame.style.height = `${String(Math.max(this.offsetHeight, 100))}px`;
      this.frame.style.visibility = "";
      this.fallback.remove();
    } else if (data?.mirscope === "height") {
      this.frame.style.height = `${String(Number(data.height))}px`;
    } else if (data?.mirscope === "loaded") {
      this.loaded();
    }
  };
}

if (!customElements.get("mir-scope")) customElements.define("mir-scope", MirScope);

export {};
