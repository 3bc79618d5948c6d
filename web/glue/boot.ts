// Starts the page, and once it runs, the service worker that keeps it for offline use.

const bindings = new URL("mirscope-page.js", import.meta.url).href;

try {
  const page = (await import(bindings)) as { default: (options: { module_or_path: URL }) => Promise<unknown> };
  await page.default({ module_or_path: new URL("mirscope-page_bg.wasm", import.meta.url) });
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

export {};
