// Keeps one whole release for offline use.
//
// A release's files live in a folder named by their hash, and only index.html points there. So a page never mixes two
// releases, and a cached index.html is served only with the files that it names. A cache gets its index.html last, so
// one that has it is whole.
//
// Of the two builds of the compiler, a cache needs one. That is the whole one only for those who have used it: the page
// puts it in the cache when it first needs it.

interface Lasting extends Event {
  waitUntil(work: Promise<unknown>): void;
}

interface Fetching extends Event {
  request: Request;
  respondWith(response: Promise<Response>): void;
}

interface Scope {
  registration: ServiceWorkerRegistration;
  clients: { claim(): Promise<void> };
  skipWaiting(): Promise<void>;
  addEventListener(type: "install" | "activate", listener: (event: Lasting) => void): void;
  addEventListener(type: "fetch", listener: (event: Fetching) => void): void;
}

/** The build fills these in. `FILES` has neither build of the compiler. */
declare const RELEASE: string;
declare const FILES: string[];

/** After this long, a connection that answers nothing counts as offline, and an update is left for the next load. */
const NETWORK_PATIENCE_MS = 4000;

const scope = self as unknown as Scope;
const root = scope.registration.scope;
const prefix = `mirscope ${root} `;

const selectorOf = (release: string): string => `${release}/mirscope-selector_bg.wasm`;

async function hasUsedSelector(): Promise<boolean> {
  const ours = (await caches.keys()).filter((name) => name.startsWith(prefix));
  const kept = ours.map((cacheName) => caches.match(selectorOf(cacheName.slice(prefix.length)), { cacheName }));
  return (await Promise.all(kept)).some(Boolean);
}

async function install(): Promise<void> {
  const index = await fetch(root, { cache: "no-cache" });
  if (!(await index.clone().text()).includes(RELEASE)) throw new Error("the server is between two releases");
  const cache = await caches.open(prefix + RELEASE);
  const compiler = (await hasUsedSelector()) ? selectorOf(RELEASE) : `${RELEASE}/mirscope-worker_bg.wasm`;
  await Promise.all([...FILES, compiler].map(async (file) => (await cache.match(file)) ?? cache.add(file)));
  await cache.put(root, index);
  await scope.skipWaiting();
}

/** Keeps the last whole release before this one too, for tabs that still run it. */
async function activate(): Promise<void> {
  const older = (await caches.keys()).filter((name) => name.startsWith(prefix) && name !== prefix + RELEASE);
  const indexes = await Promise.all(older.map((cacheName) => caches.match(root, { cacheName })));
  const kept = older.filter((_, at) => indexes[at]).at(-1);
  await Promise.all(older.filter((name) => name !== kept).map((name) => caches.delete(name)));
  await scope.clients.claim();
}

const wholeRelease = (release: string): Promise<Response | undefined> =>
  caches.match(root, { cacheName: prefix + release });

/** Has the server's worker cache its release, and waits until that has worked or failed. */
async function update(): Promise<void> {
  await scope.registration.update();
  const { installing } = scope.registration;
  if (!installing) return;
  await new Promise((resolve) => {
    installing.addEventListener("statechange", resolve);
  });
}

/** The index.html of the server's release, if all of that release is here in time. */
async function newestPage(): Promise<Response | undefined> {
  const fresh = await fetch(root, { cache: "no-cache", signal: AbortSignal.timeout(NETWORK_PATIENCE_MS) });
  if (!fresh.ok) return undefined;
  const release = /release-\w+/.exec(await fresh.clone().text())?.[0];
  // Something else has taken mirscope's place.
  if (release === undefined) return fresh;
  if (!(await wholeRelease(release))) {
    await Promise.race([update(), new Promise((resolve) => setTimeout(resolve, NETWORK_PATIENCE_MS))]);
  }
  return wholeRelease(release);
}

async function page(): Promise<Response> {
  if (!(await wholeRelease(RELEASE))) return fetch(root, { cache: "no-cache" });
  return (await newestPage().catch(() => undefined)) ?? (await wholeRelease(RELEASE)) ?? Response.error();
}

scope.addEventListener("install", (event) => {
  event.waitUntil(install());
});
scope.addEventListener("activate", (event) => {
  event.waitUntil(activate());
});
scope.addEventListener("fetch", (event) => {
  const url = event.request.url.replace(/[?#].*/, "");
  if (url === root || url === `${root}index.html`) {
    event.respondWith(page());
  } else if (url.startsWith(`${root}release-`)) {
    event.respondWith(caches.match(url).then((kept) => kept ?? fetch(event.request)));
  }
});

export {};
