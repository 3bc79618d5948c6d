// The compiler as WebAssembly prints what the native one prints, for every file test. It runs in Node, without a page.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runInThisContext } from "node:vm";
import { expect, test } from "@playwright/test";
import { unpack } from "../glue/packing";
import { release } from "./playground";
import { mirscope, repository } from "./programs";

interface Report {
  before?: { text: string } | null;
  after?: { text: string } | null;
  assembly?: { text: string } | null;
  messages: { text: string }[];
}

interface Compiler {
  (options: { module_or_path: Uint8Array }): Promise<unknown>;
  run(request: { input: string; options: { pipeline: boolean } }): string;
  llc(command: [string[], string]): string;
}

const files = join(repository, "core/mirscope/tests/files");

async function load(build: "worker" | "selector"): Promise<Compiler> {
  Object.assign(globalThis, {
    reportPanic: console.error,
    isProgressDue: () => false,
    reportProgress: () => undefined,
  });
  const bindings = readFileSync(join(release(), `mirscope-${build}.js`), "utf8");
  const compiler = runInThisContext(`(() => { ${bindings}; return wasm_bindgen; })()`) as Compiler;
  await compiler({ module_or_path: unpack(readFileSync(join(release(), `mirscope-${build}_bg.wasm`))) });
  return compiler;
}

/** A report with an error is printed too, though the exit status is not 0. */
function native(input: string, pipeline: boolean): Report {
  try {
    return JSON.parse(mirscope(["run", "-", "--json", ...(pipeline ? ["--pipeline"] : [])], input)) as Report;
  } catch (failure) {
    return JSON.parse((failure as { stdout: string }).stdout) as Report;
  }
}

const texts = (report: Report): (string | undefined)[] =>
  [report.before, report.after, report.assembly, ...report.messages].map((part) => part?.text);

for (const pipeline of [false, true]) {
  test(`every file test gives the native bytes ${pipeline ? "through the -O2 pipeline" : "with its own passes"}`, async () => {
    test.slow();
    const [first, whole] = [await load("worker"), await load("selector")];
    const run = (input: string): Report => {
      const request = { input, options: { pipeline } };
      try {
        return JSON.parse(first.run(request)) as Report;
      } catch (refusal) {
        expect(refusal).toBe("needs the selector");
        return JSON.parse(whole.run(request)) as Report;
      }
    };
    const names = readdirSync(files, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".mir"));
    expect(names).not.toEqual([]);
    for (const name of names) {
      const input = readFileSync(join(files, name), "utf8");
      expect(texts(run(input)), name).toEqual(texts(native(input, pipeline)));
    }
  });
}

test("every RUN line of the selector's tests gives the native bytes", async () => {
  test.slow();
  const compiler = await load("selector");
  const names = readdirSync(join(files, "select")).filter((name) => name.endsWith(".ll"));
  expect(names).not.toEqual([]);
  for (const name of names) {
    const input = readFileSync(join(files, "select", name), "utf8");
    const commands = [...input.matchAll(/RUN: llc (.*?) < %s/g)].map(([, flags = ""]) => flags.split(" "));
    expect(commands.length, name).toBe(input.match(/RUN:/g)?.length);
    for (const flags of commands) {
      expect(compiler.llc([flags, input]), `${name} ${flags.join(" ")}`).toBe(mirscope(["llc", ...flags], input));
    }
  }
});
