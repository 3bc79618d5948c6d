// Keeps the compiler's worker alive: one call at a time, the newest run first, and a fresh worker after a crash.
//
// The worker starts with the build for MIR. A call that needs the selector is put aside while the whole compiler
// downloads, and other calls go on. From then on, the whole one answers all.

import { asset, type Build, download, isKept } from "./download";
import { isPlainlyIr } from "./plainly-ir";
import type { FromWorker, ToWorker } from "./types";

/** A run that has been overtaken may go on at least this long, since a restart costs about as much. */
const GRACE_MS = 250;
const MOST_GRACE_MS = 2000;
/** A worker that has been silent for this long, and longer for a large input, has hung. */
const PATIENCE_MS = 10_000;
const CHARACTERS_PER_MS = 200;
/** These compile several times, and give no sign of life meanwhile. */
const WITHOUT_PROGRESS = ["update_checks", "export_test", "continue_as_mir"];
const LONG_PATIENCE_MS = 120_000;
/** The page makes these calls again after each run. */
const OUTDATED_BY_A_RUN = ["run", "log_timeline", "open_dump"];

interface Call {
  method: string;
  argument: { input?: string } | undefined;
  resolve: (result: unknown) => void;
  reject: (reason: string) => void;
  isInterrupted?: boolean;
}

let build: Promise<Build> | undefined;
/** The download of the whole compiler, and its result. */
let whole: Promise<Build> | undefined;
let arrived: Build | undefined;
let worker: Promise<Worker> | undefined;
let waiting: Call[] = [];
/** The calls that wait for `whole`. */
let aside: Call[] = [];
let current: { call: Call; since: number } | undefined;
let watchdog: number | undefined;
/** The longest run of this worker. A new one would have to compile every function again, which takes about as long. */
let longestRun = 0;
let overtaken: number | undefined;
let progress: (pass: string) => void = () => undefined;
let downloading: (share?: number) => void = () => undefined;
let markLoaded: () => void = () => undefined;

/** Resolves once the first download has ended, well or not. */
export const compilerLoaded = new Promise<void>((resolve) => (markLoaded = resolve));

/** After a failure, the next need tries again. */
function downloadWhole(isLate: boolean): Promise<Build> {
  return (whole ??= download("mirscope-selector", isLate, downloading)
    .then((result) => (arrived = result))
    .catch((error: unknown) => {
      whole = undefined;
      throw error;
    })
    .finally(() => {
      downloading();
    }));
}

async function firstBuild(input: string): Promise<Build> {
  // The frame of a `<mir-scope>` gets its text later, so the element makes the guess.
  const startsWithIr = isPlainlyIr(input) || new URLSearchParams(location.search).has("ir");
  const wantsWhole = startsWithIr || (await isKept("mirscope-selector"));
  const chosen = wantsWhole ? await downloadWhole(false).catch(() => undefined) : undefined;
  return chosen ?? download("mirscope-worker", false);
}

async function startWorker(): Promise<Worker> {
  build ??= firstBuild(waiting[0]?.argument?.input ?? "").finally(markLoaded);
  const { name, module } = await build;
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
  started.postMessage({ module, bindings: asset(`${name}.js`) } satisfies ToWorker);
  return started;
}

function stopWorker(): void {
  void worker?.then((stopped) => {
    stopped.onmessage = stopped.onerror = null;
    stopped.terminate();
  });
  worker = undefined;
  longestRun = 0;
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
  const least = WITHOUT_PROGRESS.includes(current?.call.method ?? "") ? LONG_PATIENCE_MS : PATIENCE_MS;
  const patience = least + (current?.call.argument?.input?.length ?? 0) / CHARACTERS_PER_MS;
  watchdog = window.setTimeout(() => {
    restart(`The compiler gave no answer for ${(patience / 1000).toFixed()} seconds and was restarted.`);
  }, patience);
}

const reasonOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The worker has refused `call`. It is replaced only at such a time, since it may hold a reduction. */
function handToSelector(call: Call): void {
  if (call.isInterrupted) {
    call.resolve(undefined);
  } else if (arrived) {
    stopWorker();
    build = Promise.resolve(arrived);
    waiting.unshift(call);
  } else {
    putAside(call);
  }
}

function putAside(call: Call): void {
  aside.push(call);
  downloadWhole(true).then(
    () => {
      waiting.unshift(...aside.splice(0));
      void sendNext();
    },
    (error: unknown) => {
      const reason =
        `The compiler for LLVM IR could not be downloaded: ${reasonOf(error)}. MIR still works. ` +
        "Any change tries again; if that keeps failing, reload the page.";
      for (const call of aside.splice(0)) call.reject(reason);
    },
  );
}

function receive(message: FromWorker): void {
  if ("progress" in message) {
    watch();
    progress(message.progress);
  } else if ("crash" in message) {
    restart(`The compiler crashed and was restarted: ${message.crash}`);
  } else if ("needsSelector" in message) {
    finish(handToSelector);
  } else {
    if (current?.call.method === "run")
      longestRun = Math.min(Math.max(longestRun, performance.now() - current.since), MOST_GRACE_MS);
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
    build = worker = undefined;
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
  for (const call of [...waiting, ...aside]) if (call.method === method) call.resolve(undefined);
  waiting = waiting.filter((call) => call.method !== method);
  aside = aside.filter((call) => call.method !== method);
  if (current?.call.method !== method) return;
  current.call.isInterrupted = true;
  overtaken ??= window.setTimeout(
    () => {
      stopWorker();
      finish((call) => {
        call.resolve(undefined);
      });
    },
    current.since + Math.max(GRACE_MS, longestRun) - performance.now(),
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

/** `listener` hears how much of the whole compiler has arrived, from 0 to 1, and `undefined` at the end. */
export function onDownload(listener: (share?: number) => void): void {
  downloading = listener;
}
