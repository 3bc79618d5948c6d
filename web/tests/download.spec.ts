// The two builds of the compiler: who downloads which, and what happens while that is slow or fails.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { pack, unpack } from "../glue/packing";
import { region, test } from "./host";
import { example, expect, irFunction, Playground, release } from "./playground";
import { mirscope } from "./programs";
import type { Site } from "./site";

const SELECTOR = /selector_bg\.wasm/;
/** In KB with gzip, about a twentieth above what docs/performance.md gives. */
const BUDGETS = { worker: 2080, selector: 3900 };

const builds = (site: Site): string[] =>
  site.sent.flatMap((path) => /(worker|selector)_bg\.wasm$/.exec(path)?.[1] ?? []);
const wasm = (build: string): Buffer => readFileSync(join(release(), `mirscope-${build}_bg.wasm`));

test("MIR needs the first download only, and IR fetches the second once", async ({ app, page, site }) => {
  await expect.poll(() => page.evaluate(() => navigator.serviceWorker.controller?.state)).toBe("activated");
  await app.paste(example("commute"));
  expect(builds(site)).toEqual(["worker"]);

  await app.paste(irFunction);
  await expect(app.pane("Assembly")).toContainText("v_xor_b32");
  await app.paste("S_NOP 7");
  await expect(app.pane("Assembly")).toContainText("s_nop 7");
  await app.paste(irFunction);
  await page.reload();
  await expect(app.pane("Assembly")).toContainText("v_xor_b32");
  expect(builds(site)).toEqual(["worker", "selector"]);
});

test("a slow second download shows its progress, and MIR runs meanwhile", async ({ app, page, site }) => {
  const resume = site.haltHalfway(SELECTOR);
  await app.startPaste(irFunction);
  const bar = page.getByRole("progressbar", { name: "Loading the IR compiler" });
  await expect(bar).toBeVisible();
  await expect.poll(() => bar.evaluate((bar: HTMLProgressElement) => bar.position)).toBeCloseTo(0.5);

  await app.startPaste("S_NOP 7");
  await expect(app.pane("Assembly")).toContainText("s_nop 7");
  await app.startPaste(irFunction.replace("xor", "and"));
  resume();
  await expect(app.pane("Assembly")).toContainText("v_and_b32");
  await expect(bar).toHaveCount(0);
  expect(builds(site)).toEqual(["worker", "selector"]);
});

test("a failed second download says so, leaves MIR working, and is tried again", async ({ app, page, site }) => {
  site.broken = SELECTOR;
  for (const isFirstInput of [false, true]) {
    await app.paste(irFunction);
    if (isFirstInput) await page.reload();
    await expect(app.messages).toContainText("The compiler for LLVM IR could not be downloaded");
    await expect(page.getByRole("progressbar")).toHaveCount(0);
    expect(await app.input()).toBe(irFunction);
    await app.paste("S_NOP 7");
    await expect(app.pane("Assembly")).toContainText("s_nop 7");
  }
  site.broken = undefined;
  await app.paste(irFunction);
  await expect(app.pane("Assembly")).toContainText("v_xor_b32");
  await expect(app.messages).not.toContainText("downloaded");
});

test("a visitor who comes with IR fetches the whole compiler only, and has MIR offline", async ({ page, site }) => {
  await page.goto(mirscope(["link", "-", "--base", site.url], irFunction).trim());
  const app = new Playground(page);
  await expect(app.pane("Assembly")).toContainText("v_xor_b32");
  await expect.poll(() => page.evaluate(() => navigator.serviceWorker.controller?.state)).toBe("activated");
  expect(builds(site)).toEqual(["selector"]);

  await app.paste("S_NOP 7");
  site.close();
  await page.reload();
  await expect(app.pane("Assembly")).toContainText("s_nop 7");
});

const embeds: [string, string[], string[]][] = [
  ["of IR", [irFunction, irFunction], ["selector"]],
  ["of MIR and then IR", ["S_NOP 7", irFunction, irFunction], ["selector", "worker"]],
];
for (const [name, texts, fetched] of embeds) {
  test(`embeds ${name} fetch each build once`, async ({ page, site, host, write }) => {
    const elements = texts.map(
      (text) => `<mir-scope defaults="2" mode="auto" panes="assembly"><pre>${text}</pre></mir-scope>`,
    );
    write("index.html", `<script src="${site.url}embed.js" defer></script>${elements.join("")}`);
    await page.goto(host.url);
    for (const [at, text] of texts.entries()) {
      const element = page.locator("mir-scope").nth(at);
      await element.scrollIntoViewIfNeeded();
      const assembly = region(element.frameLocator("iframe"), "Assembly");
      await expect(assembly).toContainText(text === irFunction ? "v_xor_b32" : "s_nop 7");
    }
    expect(builds(site).sort()).toEqual(fetched);
  });
}

test("packing keeps any code, also what it takes wrongly", () => {
  const noise = createHash("shake128", { outputLength: 20_000 }).digest();
  // The preamble, a custom section, a code section of 20,000 bytes, and another custom section.
  const around = [
    [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, 0, 2, 1, 10, 10, 0xa0, 0x9c, 1],
    [0, 1, 0],
  ] as const;
  const module = Buffer.concat([Buffer.from(around[0]), noise, Buffer.from(around[1])]);
  const packed = pack(module);
  expect(module.equals(packed.subarray(0, module.length))).toBe(false);
  expect(module.equals(unpack(packed))).toBe(true);
});

for (const [answer, status, words] of [
  ["an error", 404, "the server answered 404"],
  ["another file", 200, "the server sent another file"],
] as const) {
  test(`a page whose own wasm is ${answer} says so`, async ({ page, site }) => {
    await page.route("**/mirscope-page_bg.wasm", (route) => route.fulfill({ status, body: "<p>Gone</p>".repeat(9) }));
    await page.goto(site.url);
    await expect(page.locator(".starting")).toContainText(words);
  });
}

test.describe("as released", () => {
  test.beforeEach(() => {
    test.skip(wasm("worker").includes("core::panicking::panic_fmt"), "--dev keeps dead code");
  });

  test("the first download holds no IR pass and no selector", () => {
    // Each file that has code with a panic leaves its path.
    const sources = (build: string) =>
      wasm(build)
        .toString("latin1")
        .match(/core\/(ir-passes|dag|gisel|amdgpu\/(ir|dag|gisel))\/src\/[\w/]+\.rs/g) ?? [];
    expect(sources("selector").length).toBeGreaterThan(100);
    expect(sources("worker")).toEqual([]);
  });

  for (const [build, budget] of Object.entries(BUDGETS)) {
    test(`mirscope-${build} stays within its size`, () => {
      expect(gzipSync(wasm(build), { level: 9 }).length / 1000).toBeLessThan(budget);
    });
  }
});
