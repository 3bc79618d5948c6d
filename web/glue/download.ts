// Gets one of the two builds of the compiler. They are too large for some browsers' own caches, so each is kept in ours
// or borrowed from another embed.

import { unpack } from "./packing";
import { Siblings } from "./siblings";

/** The first holds the machine passes. The second is the whole compiler, with the IR passes and the selector. */
export type BuildName = "mirscope-worker" | "mirscope-selector";

export interface Build {
  name: BuildName;
  module: WebAssembly.Module;
}

/** The build fills this in. A server's Content-Length counts compressed bytes, and a stream gives unpacked ones. */
declare const WASM_BYTES: Record<BuildName, number>;

/** A download that brings nothing for this long has failed. */
const STALL_MS = 30_000;

export const asset = (name: string): string => new URL(name, import.meta.url).href;
const urlOf = (name: BuildName): string => asset(`${name}_bg.wasm`);

/** The service worker's cache for this release, where the browser allows one. */
async function releaseCache(): Promise<Cache | undefined> {
  const [root, folder] = [asset(".."), asset(".")];
  try {
    return await caches.open(`mirscope ${root} ${folder.slice(root.length, -1)}`);
  } catch {
    return undefined;
  }
}

export async function isKept(name: BuildName): Promise<boolean> {
  return (await (await releaseCache())?.match(urlOf(name))) !== undefined;
}

async function fetchBuild(name: BuildName, progress: (share: number) => void): Promise<ArrayBuffer> {
  const stall = new AbortController();
  const giveUp = (): void => {
    stall.abort(new Error(`nothing arrived for ${String(STALL_MS / 1000)} seconds`));
  };
  let timer = setTimeout(giveUp, STALL_MS);
  try {
    const response = await fetch(urlOf(name), { signal: stall.signal });
    if (!response.ok || !response.body) throw new Error(`the server answered ${String(response.status)}`);
    const reader = response.body.getReader();
    const bytes = new Uint8Array(WASM_BYTES[name]);
    let received = 0;
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      if (received + chunk.value.length > bytes.length) throw new Error("the server sent another file");
      bytes.set(chunk.value, received);
      received += chunk.value.length;
      progress(received / bytes.length);
      clearTimeout(timer);
      timer = setTimeout(giveUp, STALL_MS);
    }
    if (received < bytes.length) throw new Error("the server sent too little");
    return bytes.buffer;
  } finally {
    clearTimeout(timer);
  }
}

/**
 * `isLate` says that the page runs already. `progress` hears the share that has arrived, from 0 to 1, unless the build is
 * kept here.
 */
export async function download(name: BuildName, isLate: boolean, progress?: (share: number) => void): Promise<Build> {
  const url = urlOf(name);
  const cache = await releaseCache();
  const kept = await cache?.match(url);
  const siblings = new Siblings(url);
  const tell = (share: number): void => {
    siblings.share = share;
    progress?.(share);
  };
  try {
    if (!kept) tell(0);
    const near = kept ?? (await siblings.borrow(tell, isLate));
    const bytes = await (near?.arrayBuffer() ?? fetchBuild(name, tell));
    const module = await WebAssembly.compile(unpack(new Uint8Array(bytes)));
    siblings.lend(bytes);
    if (!kept) await cache?.put(url, new Response(bytes)).catch(() => undefined);
    return { name, module };
  } catch (error) {
    siblings.leave();
    throw error;
  }
}
