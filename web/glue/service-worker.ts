// Keeps one whole release for offline use.
//
// A release's files live in a folder named by their hash, and only index.html points there. So a page never mixes two
// releases, and a cached index.html is served only with the files that it names.

interface Lasting extends Event {
  waitUntil(work: Promise<unknown>): void;
}

interface Fetching extends Event {
  request: Request;
  respondWith(response: Promise<Response>): void;
}

interface Scope {
  registration: { scope: string };
  clients: { claim(): Promise<void> };
  skipWaiting(): Promise<void>;
  addEventListener(type: "install" | "activate", listener: (event: Lasting) => void): void;
  addEventListener(type: "fetch", listener: (event: Fetching) => void): void;
}

/** The build fills these in. */
declare const RELEASE: string;
declare const FILES: string[];

/** After this long, a connection that answers nothing counts as offline. */
const NETWORK_PATIENCE_MS = 4000;

const scope = self as unknown as Scope;
const root = scope.registration.scope;
const prefix = `mirscope ${root} `;

async function install(): Promise<void> {
  const index = await fetch(root, { cache: "no-cache" });
  if (!(await index.clone().text()).includes(RELEASE)) throw new Error("the server is between two releases");
  const cache = await caches.open(prefix + RELEASE);
  await Promise.all(FILES.map(async (file) => (await cache.match(file)) ?? cache.add(file)));
  await cache.put(root, index);
  await scope.skipWaiting();
}

/** Keeps the release before this one too, for tabs that still run it. */
async function activate(): Promise<void> {
  const older = (await caches.keys()).filter((name) => name.startsWith(prefix) && name !== prefix + RELEASE);
  await Promise.all(older.slice(0, -1).map((name) => caches.delete(name)));
  await scope.clients.claim();
}

async function page(): Promise<Response> {
  try {
    const fresh = await fetch(root, { cache: "no-cache", signal: AbortSignal.timeout(NETWORK_PATIENCE_MS) });
    if (fresh.ok) return fresh;
  } catch {
    // Offline.
  }
  return (await caches.match(root, { cacheName: prefix + RELEASE })) ?? Response.error();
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
