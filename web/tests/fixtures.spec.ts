// What earlier releases gave to users must open for good. Add to `fixtures/`, and never change what is there.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./playground";
import { Site } from "./site";

const fixture = (name: string): string => readFileSync(join(import.meta.dirname, "fixtures", name), "utf8").trim();

test("version 1 links", async ({ app, page, site }) => {
  await app.open(site.url + fixture("v1-link.txt"));
  await expect(app.pane("After")).toContainText("1 removed");
  await expect(app.pane("Assembly")).toContainText("s_wait_kmcnt");
  await app.open(site.url + fixture("v1-pipeline-link.txt"));
  await expect(app.button("Pipeline")).toHaveAttribute("aria-pressed", "true");
  await expect(app.pass("machine-cse")).not.toBeChecked();
  await expect(page.getByLabel("Features")).toHaveValue("+wavefrontsize64");
});

test("a version 1 link to a compiler's output keeps its mode", async ({ app, site }) => {
  await app.open(site.url + fixture("v1-compiled-link.txt"));
  await expect(app.pane("Assembly")).toContainText("at -O0");
  await expect(app.button("Passes")).toHaveAttribute("aria-pressed", "true");
  await app.open(site.url + fixture("v1-auto-link.txt"));
  await expect(app.pane("Assembly")).toContainText("at -O2");
  await expect(app.button("Pipeline")).toHaveAttribute("aria-pressed", "true");
});

test("a link with the first defaults keeps its RUN line and its CPU", async ({ app, page, site }) => {
  await app.open(site.url + fixture("v1-no-mcpu-link.txt"));
  await expect(app.pass("machine-cse")).toBeChecked();
  await expect(page.getByLabel("CPU")).toHaveValue("gfx942");
  await app.button("Run it with no -mcpu, as llc does").click();
  await expect(app.pane("Assembly")).toContainText("no -mcpu");
});

test("a version 1 link to a comparison", async ({ app, site }) => {
  await app.open(site.url + fixture("v1-compare-link.txt"));
  for (const cpu of ["gfx900", "gfx1010", "gfx1100"]) await expect(app.pane(cpu)).toContainText("v_readfirstlane_b32");
});

test("a version 1 link that picks GlobalISel", async ({ app, site }) => {
  await app.open(site.url + fixture("v1-selector-link.txt"));
  await expect(app.pane("Assembly")).toContainText("by GlobalISel", { timeout: 30_000 });
});

test("version 1 links with a base, another output and a dump", async ({ app, page, site }) => {
  await app.open(site.url + fixture("v1-base-link.txt"));
  await expect(app.pane("Base")).toContainText("gfx1010, machine-cse, -O1, -enable-misched=0");
  await expect(app.pane("Now")).toContainText("gfx1200, machine-cse, -O3, -enable-misched=0");
  await app.open(site.url + fixture("v1-output-link.txt"));
  await expect(app.pane("Other compiler")).toContainText("S_SLEEP 3");
  await expect(app.button("Ignore register numbers")).toHaveAttribute("aria-pressed", "true");
  await app.open(site.url + fixture("v1-dump-link.txt"));
  await expect(app.pane("Dump")).toContainText("f after livevars");
  await expect(page.getByLabel("CPU")).toHaveValue("gfx1010");
});

test("a version 1 draft with a base that has its own text", async ({ app, page, site }) => {
  await page.evaluate((saved) => {
    Object.assign(localStorage, JSON.parse(saved));
  }, fixture("v1-base-storage.json"));
  await page.goto("about:blank");
  await app.open(site.url);
  await expect(app.pane("Base")).toContainText("S_MOV_B32 7");
  await expect(app.pane("Now")).toContainText("S_MOV_B32 9");
});

test("a version 1 draft and theme", async ({ app, page, site }) => {
  await page.evaluate((saved) => {
    Object.assign(localStorage, JSON.parse(saved));
  }, fixture("v1-storage.json"));
  await page.goto("about:blank");
  await app.open(site.url);
  await expect(app.pane("Assembly")).toContainText("s_wait_alu");
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});

test("a remembered llc program", async ({ app, page, site }) => {
  await page.evaluate((saved) => {
    Object.assign(localStorage, JSON.parse(saved));
  }, fixture("v1-llc-storage.json"));
  await page.goto("about:blank");
  await app.open(site.url);
  expect(await app.copy("Copy command")).toMatch(/^llc-22 /);
});

const EMBEDS = {
  "v1-embed.html": ["s_wait_kmcnt"],
  "v1-iframe-embed.html": ["The -O2 pipeline without machine-cse."],
  "v1-every-state-embed.html": ["The -O2 pipeline without machine-cse. RUN line 1.", "alone."],
  "v1-no-mcpu-embed.html": ["gfx942 at -O0", "1 removed"],
  "v1-base-embed.html": ["gfx1010, machine-cse, -O1", "gfx1200, machine-cse, -O3, -enable-misched=0"],
  "v1-selectors-embed.html": ["SelectionDAG", "GlobalISel", "v_xor_b32"],
  "v1-compare-embed.html": ["Occupancy", "s_mul_i32"],
};

for (const [name, texts] of Object.entries(EMBEDS)) {
  test(`the embed ${name}`, async ({ page, site }, info) => {
    mkdirSync(info.outputDir, { recursive: true });
    writeFileSync(info.outputPath("index.html"), fixture(name).replace("https://example.org/mirscope/", site.url));
    const host = await Site.serve(info.outputDir, "/", "localhost");
    await page.goto(host.url);
    for (const text of texts) await expect(page.frameLocator("iframe").getByRole("main")).toContainText(text);
    host.close();
  });
}

test("the embed v1-written-embed.html", async ({ page, site }, info) => {
  mkdirSync(info.outputDir, { recursive: true });
  const snippet = fixture("v1-written-embed.html").replaceAll("https://example.org/mirscope/", site.url);
  writeFileSync(info.outputPath("index.html"), snippet);
  const host = await Site.serve(info.outputDir, "/", "localhost");
  await page.goto(host.url);
  await expect(page.getByRole("region", { name: "After" })).toContainText("1 removed");
  await page.getByRole("checkbox", { name: "machine-cse" }).uncheck();
  await expect(page.frameLocator("iframe").getByRole("main")).toContainText(/no change.*gfx1200/s);
  host.close();
});
