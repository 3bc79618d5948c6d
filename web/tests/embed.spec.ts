// Embeds, always on a host of another origin.

import { execFileSync } from "node:child_process";
import { region, test } from "./host";
import { example, expect, Playground } from "./playground";
import { mirscope, optionalProgram } from "./programs";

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
      const snippet = await app.copy("Copy embed");
      write("index.html", snippet);
      write("bare.html", snippet.replace(/<template.*<\/template>/s, ""));
      const link = await app.copy("Copy link");
      const summary = await app.pane("After").locator(".summary").innerText();

      const page = await context.newPage();
      await page.goto(host.url);
      const frame = page.locator("mir-scope").frameLocator("iframe");
      for (const embed of [page, frame]) {
        await expect(embed.getByRole("note")).toContainText(caption);
        await expect(region(embed, "After")).toContainText(summary);
        await expect(embed.getByRole("checkbox")).toHaveCount(boxes);
        await expect(embed.getByRole("link", { name: "Open in mirscope" })).toHaveAttribute("href", link);
        await expect(page.locator("iframe")).toHaveCount(embed === page ? 0 : 1);
        // The same again, as a snippet without its result.
        if (embed === page) await page.goto(`${host.url}bare.html`);
      }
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

test("an unknown pane is named, and leaves the others on show", async ({ page, site, host, write }) => {
  const elements = element('panes="asm"') + element('panes="after,asm"');
  write("index.html", `<script src="${site.url}embed.js" defer></script>${elements}`);
  await page.goto(host.url);
  for (const [at, panes] of [3, 1].entries()) {
    await page.locator("mir-scope").nth(at).scrollIntoViewIfNeeded();
    const frame = page.locator("mir-scope").nth(at).frameLocator("iframe");
    await expect(frame.getByRole("list", { name: "Messages" })).toContainText("no pane named asm");
    await expect(frame.getByRole("region")).toHaveCount(panes);
  }
});

test("a hidden element shows and loads nothing until it is shown", async ({ page, site, host, write }) => {
  write("index.html", `<script src="${site.url}embed.js"></script>${element("hidden")}`);
  await page.goto(host.url);
  await expect(page.locator("mir-scope")).toBeHidden();
  await expect(page.locator("iframe")).toHaveCount(0);
  await page.locator("mir-scope").evaluate((element) => element.toggleAttribute("hidden"));
  await expect(region(page.frameLocator("iframe:not([inert])"), "After")).toContainText("1 removed");
});

test("Open in mirscope works in a sandbox", async ({ page, context, site, host, write }) => {
  const url = mirscope(["link", "-", "--base", `${site.url}?embed`], example("commute")).trim();
  const sandboxes = ["allow-scripts", "allow-scripts allow-popups allow-popups-to-escape-sandbox"];
  write("index.html", sandboxes.map((sandbox) => `<iframe sandbox="${sandbox}" src="${url}"></iframe>`).join(""));
  await page.goto(host.url);
  const frame = (at: number) => page.locator("iframe").nth(at).contentFrame();
  await frame(0).getByRole("link", { name: "Open in mirscope" }).click();
  await expect(frame(0).getByRole("button", { name: "Copy link" })).toBeAttached();
  await expect(region(frame(0), "After")).toContainText("1 removed");

  const opened = context.waitForEvent("page");
  await frame(1).getByRole("link", { name: "Open in mirscope" }).click();
  await expect(region(await opened, "After")).toContainText("1 removed");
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
    await app.paste(
      example("atomics").replace("# A release", "# <b>&amp;\t{{#include x}} A release").replace("\n", " \n"),
    );
    await app.pickCpu("gfx1200");
    link = await app.copy("Copy link");
    snippet = await app.copy("Copy embed");
  });
  test.afterEach(async ({ context, host }, info) => {
    if (info.status !== "passed") return;
    const page = await context.newPage();
    await page.goto(`${host.url}site/`);
    const embed = page.locator("mir-scope");
    await expect(region(embed, "Assembly")).toContainText("global_inv");
    await expect(embed.getByLabel("MIR input")).toHaveValue(/# <b>&amp;\t\{\{#include x\}\} A release/);
    await expect(embed.getByRole("link", { name: "Open in mirscope" })).toHaveAttribute("href", link);
    await expect(page.getByText("More prose.")).toBeVisible();
    await expect(page.locator("iframe")).toHaveCount(0);
    // These keys are shortcuts of the hosts.
    await embed.getByLabel("MIR input").press("ControlOrMeta+Home");
    await page.keyboard.type("# s/?\n");
    await expect(embed.frameLocator("iframe").getByLabel("MIR input")).toContainText("# s/?");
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
