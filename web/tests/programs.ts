// Other programs that the tests run.

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "@playwright/test";

export const repository = join(import.meta.dirname, "../..");

export function findProgram(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** A program that a developer's machine may lack. CI must have it. */
export function optionalProgram(...names: string[]): string {
  const found = findProgram(...names);
  if (!found && process.env.CI) throw new Error(`${names.join(" or ")} is not installed`);
  test.skip(!found, `needs ${names.join(" or ")}`);
  return found ?? "";
}

/** The output of the native binary. */
export function mirscope(args: string[], input = ""): string {
  const binary = join(process.env.CARGO_TARGET_DIR ?? join(repository, "target"), "debug/mirscope");
  return execFileSync(binary, args, { input, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 });
}
