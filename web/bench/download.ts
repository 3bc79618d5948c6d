// What the site weighs.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, constants, gzipSync } from "node:zlib";
import { dist } from "../tests/playground";

const params = { [constants.BROTLI_PARAM_QUALITY]: 11, [constants.BROTLI_PARAM_LGWIN]: 24 };
const PACKERS = {
  brotli: (bytes: Buffer) => brotliCompressSync(bytes, { params }),
  gzip: (bytes: Buffer) => gzipSync(bytes, { level: 9 }),
};

/** The bytes of `dist/` at each packer's best setting, under names such as `worker-gzip`, `selector-gzip` and `page-gzip`. */
export function compressedSizes(): Map<string, number> {
  const sizes = new Map<string, number>();
  for (const name of readdirSync(dist, { recursive: true, encoding: "utf8" }).filter((name) => name.includes("."))) {
    const part = /mirscope-(worker|selector)_bg/.exec(name)?.[1] ?? "page";
    for (const [packer, pack] of Object.entries(PACKERS)) {
      const key = `${part}-${packer}`;
      sizes.set(key, (sizes.get(key) ?? 0) + pack(readFileSync(join(dist, name))).length);
    }
  }
  return sizes;
}
