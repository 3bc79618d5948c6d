// Starts the page, and once it runs, the service worker that keeps it for offline use.

import { unpack } from "./packing";

async function pageWasm(): Promise<Uint8Array> {
  const response = await fetch(new URL("mirscope-page_bg.wasm", import.meta.url));
  if (!response.ok) throw new Error(`the server answered ${String(response.status)}`);
  return unpack(new Uint8Array(await response.arrayBuffer()));
}

interface Bindings {
  default: (options: { module_or_path: Uint8Array }) => Promise<unknown>;
}

const bindings = new URL("mirscope-page.js", import.meta.url).href;

try {
  const [page, wasm] = await Promise.all([import(bindings) as Promise<Bindings>, pageWasm()]);
  await page.default({ module_or_path: wasm });
} catch (error) {
  document.querySelector(".starting")?.replaceChildren(`mirscope could not start: ${String(error)}`);
  throw error;
}

// Waiting for the compiler lets the service worker use what has been downloaded already.
const glue = (await import(new URL("glue.js", import.meta.url).href)) as typeof import("./index");
try {
  await glue.compilerLoaded;
  await navigator.serviceWorker.register("service-worker.js");
} catch {
  // A sandboxed frame or a plain http host has no service workers. The page then works online only.
}
