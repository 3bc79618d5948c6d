// What the site weighs.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
import { dist } from "../tests/playground";

/** The bytes of each file of `dist/`, with brotli's best setting. */
export function compressedSizes(): Map<string, number> {
  const params = { [constants.BROTLI_PARAM_QUALITY]: 11, [constants.BROTLI_PARAM_LGWIN]: 24 };
  const names = readdirSync(dist, { recursive: true, encoding: "utf8" }).filter((name) => name.includes("."));
  return new Map(names.map((name) => [name, brotliCompressSync(readFileSync(join(dist, name)), { params }).length]));
}
