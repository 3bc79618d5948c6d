// The service worker: offline use, and the way from one release to the next.

import { cpSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { dist, example, expect, irFunction, test } from "./playground";

const old = (): string => readdirSync(dist).find((name) => name.startsWith("release-")) ?? "";
const running = (page: Page) => page.locator("script[src*=boot]").getAttribute("src");

// After one visit, the server gets a new release.
test.beforeEach(async ({ app, site }, info) => {
  await expect.poll(() => app.page.evaluate(() => navigator.serviceWorker.controller?.state)).toBe("activated");
  // A browser that has just started looks for no update until it has once been idle, which takes long on a busy machine.
  await app.page.evaluate(async () => {
    await (await navigator.serviceWorker.ready).update();
  });
  const next = info.outputPath("next");
  cpSync(dist, next, { recursive: true });
  renameSync(join(next, old()), join(next, "release-next"));
  for (const file of ["index.html", "service-worker.js"].map((name) => join(next, name))) {
    writeFileSync(file, readFileSync(file, "utf8").replaceAll(old(), "release-next"));
  }
  site.folder = next;
});

test("takes a new release whole, and then works offline", async ({ app, page, site }) => {
  await page.reload();
  expect(await running(page)).toContain("release-next");
  await expect(app.pane("Assembly")).toContainText("v_readfirstlane_b32");
  const replaced = () => page.evaluate(async () => (await navigator.serviceWorker.ready).waiting === null);
  await expect.poll(replaced).toBe(true);

  site.close();
  await page.reload();
  await app.paste(example("loop"));
  await app.button("Control flow").click();
  await expect(app.pane("Control flow").locator(".node")).toHaveCount(3);
  expect(page.workers()[0]?.url()).toContain("release-next");
  expect(site.sent.filter((path) => path.endsWith("selector_bg.wasm"))).toEqual([]);
});

test("a new release brings the whole compiler to one who has used it", async ({ app, page, site }) => {
  const next = site.folder;
  site.folder = dist;
  await app.paste(irFunction);
  await expect(app.pane("Assembly")).toContainText("v_xor_b32");
  await app.paste("S_NOP 7");
  site.folder = next;
  await expect(async () => {
    await page.reload();
    expect(await running(page)).toContain("release-next");
  }).toPass();
  await expect(app.pane("Assembly")).toContainText("s_nop 7");
  expect(site.sent.filter((path) => path.endsWith("release-next/mirscope-worker_bg.wasm"))).toEqual([]);

  site.close();
  await app.open(site.url);
  await app.paste(irFunction);
  await expect(app.pane("Assembly")).toContainText("v_xor_b32");
});

for (const file of ["release-next/", "worker_bg.wasm", "service-worker.js"]) {
  test(`an update that breaks at ${file} leaves the cached release`, async ({ app, page, site }) => {
    site.broken = new RegExp(file);
    await page.reload();
    await expect(app.pane("Assembly")).toContainText("v_readfirstlane_b32");
    expect(await running(page)).toContain(old());

    site.broken = undefined;
    await expect(async () => {
      await page.reload();
      expect(await running(page)).toContain("release-next");
    }).toPass();
    await expect(app.pane("Assembly")).toContainText("v_readfirstlane_b32");
  });
}

test("an update that stalls leaves the cached release", async ({ app, page, site }) => {
  site.stalled = /release-next/;
  await page.reload({ timeout: 30_000 });
  await expect(app.pane("Assembly")).toContainText("v_readfirstlane_b32");
  expect(await running(page)).toContain(old());
});
