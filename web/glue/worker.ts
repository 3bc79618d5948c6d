// The worker's script: loads the compiler and answers one call at a time.

import type { FromWorker, ToWorker } from "./types";

const PROGRESS_EVERY_MS = 200;
/** What the build for MIR throws at a request that holds LLVM IR. */
const NEEDS_SELECTOR = "needs the selector";

type Exports = Record<string, ((argument: unknown) => unknown) | undefined>;

declare function importScripts(url: string): void;
declare const wasm_bindgen: Exports & ((options: { module_or_path: WebAssembly.Module }) => Promise<unknown>);

let ready: Promise<unknown> | undefined;
let panic: string | undefined;
let lastProgress = 0;

function reply(message: FromWorker): void {
  self.postMessage(message);
}

// The compiler calls these.
Object.assign(self, {
  reportPanic(message: string): void {
    panic = message;
  },
  isProgressDue: (): boolean => performance.now() - lastProgress >= PROGRESS_EVERY_MS,
  reportProgress(pass: string): void {
    lastProgress = performance.now();
    reply({ progress: pass });
  },
});

self.onmessage = async ({ data }: MessageEvent<ToWorker>) => {
  try {
    if ("module" in data) {
      importScripts(data.bindings);
      ready = wasm_bindgen({ module_or_path: data.module });
      return;
    }
    await ready;
    const method = wasm_bindgen[data.method];
    if (!method) throw new Error(`it has no function named ${data.method}`);
    lastProgress = performance.now();
    reply({ result: method(data.argument) });
  } catch (error) {
    reply(error === NEEDS_SELECTOR ? { needsSelector: true } : { crash: panic ?? String(error) });
  }
};
