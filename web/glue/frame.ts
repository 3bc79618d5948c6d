// The embedded page's side of its talk with a <mir-scope> element. Only heights and the host's own MIR cross over.

import { callCompiler } from "./compiler";

export function joinHost(onInput: (text: string) => void): void {
  const tell = (mirscope: string, height?: number): void => {
    window.parent.postMessage({ mirscope, height }, "*");
  };
  window.addEventListener(
    "message",
    ({ source, data }: MessageEvent<{ mirscope?: unknown; text?: unknown } | null>) => {
      if (source === window.parent && data?.mirscope === "input" && typeof data.text === "string") onInput(data.text);
    },
  );
  new ResizeObserver(() => {
    tell("height", Math.ceil(document.body.getBoundingClientRect().height));
  }).observe(document.body);
  tell("listening");
  const loaded = (): void => {
    tell("loaded");
  };
  callCompiler("catalog").then(loaded, loaded);
}
