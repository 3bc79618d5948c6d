// Embeds, always on a host of another origin.

import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { FrameLocator } from "@playwright/test";
import { example, expect, Playground, test as base } from "./playground";
import { mirscope, optionalProgram } from "./programs";
import { Site } from "./site";

const test = base.extend<{ host: Site; write: (file: string, text: string) => void }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  host: async ({}, use, info) => {
    const host = await Site.serve(info.outputDir, "/", "localhost");
    await use(host);
    host.close();
  },
  // eslint-disable-next-line no-empty-pattern -- As above.
  write: async ({}, use, info) => {
    await use((file, text) => {
      mkdirSync(dirname(info.outputPath(file)), { recursive: true });
      writeFileSync(info.outputPath(file), text);
    });
  },
});

const region = (frame: FrameLocator, name: string) => frame.getByRole("region", { name, exact: true });
const element = (attributes: string) => `<mir-scope ${attributes}><pre>${example("commute")}</pre></mir-scope>`;

test("elements load in view, fit their height and share one download", async ({ page, site, host, write }) => {
  const first = element('cpu="gfx1200" panes="input,assembly" theme="dark" readonly');
  const gap = '<div style="height: 4000px"></div>';
  write(
    "index.html",
    `<script src="${site.url}embed.js" defer></script>${first}${element('passes=""')}${gap}${element("")}`,
  );
  await page.goto(host.url);
  const frame = (at: number) => page.locator("mir-scope").nth(at).frameLocator("iframe");

  await expect(region(frame(0), "Assembly")).toContainText("s_wait_kmcnt");
  await expect(region(frame(0), "After")).toHaveCount(0);
  await expect(frame(0).locator("html")).toHaveAttribute("data-theme", "dark");
  await expect(frame(0).getByLabel("MIR input")).toHaveAttribute("aria-readonly", "true");
  await expect(page.locator("mir-scope pre").first()).toBeHidden();
  const spare = () =>
    frame(0)
      .locator("body")
      .evaluate((body) => window.innerHeight - body.getBoundingClientRect().height);
  await expect.poll(async () => Math.abs(await spare())).toBeLessThan(2);
  await expect(region(frame(1), "After")).toContainText("no change");

  await expect(page.locator("iframe")).toHaveCount(2);
  await page.locator("mir-scope").nth(2).scrollIntoViewIfNeeded();
  await expect(region(frame(2), "After")).toContainText("1 removed");
  await frame(2).getByRole("checkbox", { name: "machine-cse" }).uncheck();
  await expect(region(frame(2), "After")).toContainText("no change");
  expect(site.sent.filter((path) => path.endsWith("worker_bg.wasm"))).toHaveLength(1);

  const link = await frame(0).getByRole("link", { name: "Open in mirscope" }).getAttribute("href");
  const full = new Playground(page);
  await full.open(link ?? "");
  await expect(full.pane("Assembly")).toContainText("s_wait_kmcnt");
});

test("an element is plain text without JavaScript", async ({ browser, site, host, write }) => {
  write("index.html", `<script src="${site.url}embed.js" defer></script>${element("")}`);
  const context = await browser.newContext({ javaScriptEnabled: false });
  const page = await context.newPage();
  await page.goto(host.url);
  await expect(page.getByText("V_MUL_LO_U32_e64")).toBeVisible();
  await context.close();
});

test("an iframe URL works, in a sandbox too", async ({ page, site, host, write }) => {
  const url = mirscope(["link", "-", "--base", `${site.url}?embed&panes=after`], example("commute")).trim();
  write("index.html", `<iframe src="${url}"></iframe><iframe sandbox="allow-scripts" src="${url}"></iframe>`);
  await page.goto(host.url);
  for (const at of [0, 1]) {
    await expect(region(page.locator("iframe").nth(at).contentFrame(), "After")).toContainText("1 removed");
  }
});

test.describe("a copied element holds and names", () => {
  const states: Record<string, { reach: (app: Playground) => Promise<void>; caption: string; boxes: number }> = {
    "a RUN line": {
      reach: (app) => app.button(/PASS gfx1200/).click(),
      caption: "RUN line 2.",
      boxes: 1,
    },
    "a step and a selection": {
      reach: async (app) => {
        await app.page.getByRole("button", { name: "regallocfast changed the code" }).last().click();
        await app.selectLine(14);
      },
      caption: "Before and After show regallocfast alone.",
      boxes: 0,
    },
    "the pipeline": {
      reach: async (app) => {
        await app.button("Pipeline").click();
        await app.pass("machine-cse").uncheck();
      },
      caption: "The -O2 pipeline without machine-cse.",
      boxes: 1,
    },
  };
  for (const [name, { reach, caption, boxes }] of Object.entries(states)) {
    test(name, async ({ app, context, host, write }) => {
      await app.paste(`\n${example("move-to-valu")}#\ta tab, a space and no newline `);
      await reach(app);
      await app.settled();
      write("index.html", await app.copy("Copy embed"));
      const link = await app.copy("Copy link");
      const summary = await app.pane("After").locator(".summary").innerText();

      const page = await context.newPage();
      await page.goto(host.url);
      const frame = page.locator("mir-scope").frameLocator("iframe");
      await expect(frame.getByRole("note")).toContainText(caption);
      await expect(region(frame, "After").locator(".summary")).toHaveText(summary);
      await expect(frame.getByRole("checkbox")).toHaveCount(boxes);
      await expect(frame.getByRole("link", { name: "Open in mirscope" })).toHaveAttribute("href", link);
      const cutOff = () => frame.locator("html").evaluate((html) => html.scrollHeight - window.innerHeight);
      await expect.poll(cutOff).toBeLessThan(2);
    });
  }
});

test("an attribute that makes no sense is named", async ({ page, site, host, write }) => {
  write("index.html", `<script src="${site.url}embed.js" defer></script>${element('mode="fast" step="last"')}`);
  await page.goto(host.url);
  const frame = page.locator("mir-scope").frameLocator("iframe");
  await expect(region(frame, "After")).toContainText("1 removed");
  await expect(frame.getByRole("list", { name: "Messages" })).toContainText(/mode="fast".*step="last"/);
});

test("only an editable embed offers to change its text", async ({ page, site, host, write }) => {
  const mistyped = (attributes: string) => `<mir-scope ${attributes}><pre>S_NOPP 0</pre></mir-scope>`;
  const elements = ["", "readonly", 'panes="after"'].map(mistyped).join("");
  write("index.html", `<script src="${site.url}embed.js" defer></script>${elements}`);
  await page.goto(host.url);
  for (const [at, fixes] of [1, 0, 0].entries()) {
    const frame = page.locator("mir-scope").nth(at).frameLocator("iframe");
    await expect(frame.getByRole("list", { name: "Messages" })).toContainText("S_NOPP");
    await expect(frame.getByRole("button", { name: "S_NOP", exact: true })).toHaveCount(fixes);
  }
});

test.describe("the copied snippet works in", () => {
  let snippet = "";
  let link = "";
  test.beforeEach(async ({ app }) => {
    await app.paste(example("atomics").replace("# A release", "# <b>&amp;\tA release").replace("\n", " \n"));
    await app.pickCpu("gfx1200");
    link = await app.copy("Copy link");
    snippet = await app.copy("Copy embed");
  });
  test.afterEach(async ({ context, host }, info) => {
    if (info.status !== "passed") return;
    const page = await context.newPage();
    await page.goto(`${host.url}site/`);
    const frame = page.locator("mir-scope").frameLocator("iframe");
    await expect(region(frame, "Assembly")).toContainText("global_inv");
    await expect(frame.getByLabel("MIR input")).toContainText("# <b>&amp; A release");
    await expect(frame.getByRole("link", { name: "Open in mirscope" })).toHaveAttribute("href", link);
  });

  test("mdBook", ({ write }, info) => {
    write("book.toml", '[book]\ntitle = "Book"\n');
    write("src/SUMMARY.md", "- [Atomics](atomics.md)\n");
    write("src/atomics.md", `# Atomics\n\n${snippet}\nMore prose.\n`);
    execFileSync(optionalProgram("mdbook"), ["build", "--dest-dir", "site"], { cwd: info.outputDir, stdio: "pipe" });
  });

  test("Sphinx", ({ write }, info) => {
    write("source/conf.py", 'project = "Manual"\n');
    write(
      "source/index.rst",
      `Atomics\n=======\n\n.. raw:: html\n\n${snippet.replaceAll(/^/gm, "   ")}\n\nMore prose.\n`,
    );
    execFileSync(optionalProgram("sphinx-build"), ["-W", "source", "site"], { cwd: info.outputDir, stdio: "pipe" });
  });
});
