// Keeps the compiler's worker alive: one call at a time, the newest run first, and a fresh worker after a crash.

import { borrow, lend } from "./siblings";
import type { FromWorker, ToWorker } from "./types";

/** A run that has been overtaken may go on this long, since a restart costs about as much. */
const GRACE_MS = 250;
/** A worker that has been silent for this long, and longer for a large input, has hung. */
const PATIENCE_MS = 10_000;
const CHARACTERS_PER_MS = 200;
/** The page makes these calls again after each run. */
const OUTDATED_BY_A_RUN = ["run", "log_timeline", "open_dump"];

interface Call {
  method: string;
  argument: { input?: string } | undefined;
  resolve: (result: unknown) => void;
  reject: (reason: string) => void;
}

let module: Promise<WebAssembly.Module> | undefined;
let worker: Promise<Worker> | undefined;
let waiting: Call[] = [];
let current: { call: Call; since: number } | undefined;
let watchdog: number | undefined;
let overtaken: number | undefined;
let progress: (pass: string) => void = () => undefined;

const asset = (name: string): string => new URL(name, import.meta.url).href;

/** The service worker's cache for this release, where the browser allows one. */
async function releaseCache(): Promise<Cache | undefined> {
  const [root, folder] = [asset(".."), asset(".")];
  try {
    return await caches.open(`mirscope ${root} ${folder.slice(root.length, -1)}`);
  } catch {
    return undefined;
  }
}

/** The compiler is too large for some browsers' own caches, so it is kept in ours or borrowed from another embed. */
async function download(): Promise<WebAssembly.Module> {
  const url = asset("mirscope-worker_bg.wasm");
  const cache = await releaseCache();
  const kept = await cache?.match(url);
  const response = kept ?? (await borrow(url)) ?? (await fetch(url));
  if (!response.ok) throw new Error(`the server answered ${String(response.status)}`);
  const bytes = await response.arrayBuffer();
  const compiled = await WebAssembly.compile(bytes);
  lend(url, bytes);
  if (!kept) await cache?.put(url, new Response(bytes)).catch(() => undefined);
  return compiled;
}

async function startWorker(): Promise<Worker> {
  const compiled = await (module ??= download());
  const script = asset("worker.js");
  // A sandboxed frame has no origin, so no URL but a blob's is its own.
  const loader = new Blob([`importScripts(${JSON.stringify(script)})`], { type: "text/javascript" });
  const started = new Worker(window.origin === "null" ? URL.createObjectURL(loader) : script);
  started.onmessage = (event: MessageEvent<FromWorker>) => {
    receive(event.data);
  };
  started.onerror = (event) => {
    event.preventDefault();
    receive({ crash: event.message || "its script did not load" });
  };
  started.postMessage({ module: compiled, bindings: asset("mirscope-worker.js") } satisfies ToWorker);
  return started;
}

function stopWorker(): void {
  void worker?.then((stopped) => {
    stopped.onmessage = stopped.onerror = null;
    stopped.terminate();
  });
  worker = undefined;
}

function finish(settle: (call: Call) => void): void {
  clearTimeout(watchdog);
  clearTimeout(overtaken);
  overtaken = undefined;
  if (current) settle(current.call);
  current = undefined;
  void sendNext();
}

function restart(reason: string): void {
  stopWorker();
  finish((call) => {
    call.reject(reason);
  });
}

function watch(): void {
  clearTimeout(watchdog);
  const patience = PATIENCE_MS + (current?.call.argument?.input?.length ?? 0) / CHARACTERS_PER_MS;
  watchdog = window.setTimeout(() => {
    restart(`The compiler gave no answer for ${(patience / 1000).toFixed()} seconds and was restarted.`);
  }, patience);
}

function receive(message: FromWorker): void {
  if ("progress" in message) {
    watch();
    progress(message.progress);
  } else if ("crash" in message) {
    restart(`The compiler crashed and was restarted: ${message.crash}`);
  } else {
    finish((call) => {
      call.resolve(message.result);
    });
  }
}

async function sendNext(): Promise<void> {
  if (current || waiting.length === 0) return;
  const starting = (worker ??= startWorker());
  try {
    const ready = await starting;
    send(ready, starting);
  } catch (error) {
    module = worker = undefined;
    for (const call of waiting.splice(0)) call.reject(`The compiler could not be loaded: ${String(error)}`);
  }
}

function send(ready: Worker, from: Promise<Worker>): void {
  // Another call may have gone first, or the worker may have been replaced, while this one waited.
  const call = current || from !== worker ? undefined : waiting.shift();
  if (!call) return;
  current = { call, since: performance.now() };
  watch();
  ready.postMessage({ method: call.method, argument: call.argument } satisfies ToWorker);
}

/** Ends the calls of `method`, which then give `undefined`. One that is under way gets a moment to finish. */
export function interrupt(method: string): void {
  for (const call of waiting) if (call.method === method) call.resolve(undefined);
  waiting = waiting.filter((call) => call.method !== method);
  if (current?.call.method !== method) return;
  overtaken ??= window.setTimeout(
    () => {
      stopWorker();
      finish((call) => {
        call.resolve(undefined);
      });
    },
    current.since + GRACE_MS - performance.now(),
  );
}

/** Calls a function of the worker. A run that a newer one overtakes may give `undefined`. Rejects with a sentence. */
export function callCompiler(method: string, argument?: object): Promise<unknown> {
  if (method === "run") OUTDATED_BY_A_RUN.forEach(interrupt);
  return new Promise((resolve, reject) => {
    waiting.push({ method, argument, resolve, reject });
    void sendNext();
  });
}

/** `listener` hears which pass a long run has reached. */
export function onProgress(listener: (pass: string) => void): void {
  progress = listener;
}
