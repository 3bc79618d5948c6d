// Embeds that hold their result.

import { statSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "@playwright/test";
import { region, test } from "./host";
import { buriedChanges, dist, example, expect } from "./playground";
import { mirscope } from "./programs";

const html = (base: string, input: string, ...options: string[]): string =>
  mirscope(["html", "-", "--base", base, ...options], input);
const document = (...body: string[]): string => `<!doctype html>${body.join("")}<p id="end">The end</p>`;
const end = async (page: Page) => (await page.locator("#end").boundingBox())?.y;
const live = (embed: Page | Locator) => embed.frameLocator("iframe:not([inert])");
const FIVE = ["commute", "fold", "atomics", "loop", "wait-alu"];

test("five embeds load one small script, and never move the host's page", async ({ page, site, host, write }) => {
  write("index.html", document(...FIVE.map((name) => html(site.url, example(name)))));
  for (const width of [1100, 700, 390]) {
    let release = (): void => undefined;
    const held = new Promise<void>((resolve) => (release = resolve));
    await page.route("**/embed.js", (route) => held.then(() => route.continue()), { times: 1 });
    await page.setViewportSize({ width, height: 800 });
    await page.goto(host.url, { waitUntil: "commit" });
    await expect(page.locator("#end")).toBeAttached();
    await expect(region(page, "After").first()).toContainText("1 edited, 1 removed");
    const before = await end(page);
    release();
    await expect(page.getByLabel("CPU").last()).toBeEnabled();
    expect(await end(page)).toBe(before);
    for (const embed of await page.locator("mir-scope").all()) {
      await embed.scrollIntoViewIfNeeded();
      await embed.getByLabel("MIR input").focus();
    }
    await expect(page.locator("iframe")).toHaveCount(0);
  }
  expect(new Set(site.sent)).toEqual(new Set(["/any/sub-path/embed.js"]));
  expect(statSync(join(dist, "embed.js")).size).toBeLessThan(15_000);
});

test("the result shows without JavaScript, from its first change, and whole in print", async ({
  browser,
  site,
  host,
  write,
}) => {
  write("index.html", document(html(site.url, buriedChanges)));
  const context = await browser.newContext({ javaScriptEnabled: false, colorScheme: "dark" });
  const page = await context.newPage();
  await page.goto(host.url);
  await expect(region(page, "After").getByText("S_MOVK_I32 1000")).toBeInViewport();
  await region(page, "After").getByText("unchanged lines").first().click();
  await expect(region(page, "After").getByText("bb.0")).toBeVisible();
  await expect(page.getByRole("link", { name: "Open in mirscope" })).toHaveAttribute("href", /\/#1\./);

  await page.emulateMedia({ media: "print" });
  const last = await region(page, "Assembly").getByText("s_endpgm").boundingBox();
  expect(await end(page)).toBeGreaterThan(last?.y ?? Infinity);
  await expect(page.locator(".written")).toHaveCSS("background-color", "rgb(255, 255, 255)");
  await context.close();
});

test("each control fetches the compiler, and the frame goes on from it", async ({ page, site, host, write }) => {
  const snippet = html(site.url, example("commute"));
  const pipeline = html(site.url, example("commute"), "--pipeline", "--disable", "machine-cse");
  write("index.html", document(snippet, snippet, snippet, pipeline));
  await page.goto(host.url);
  const embed = (at: number) => page.locator("mir-scope").nth(at);

  await embed(0).getByRole("checkbox", { name: "machine-cse" }).uncheck();
  await expect(region(live(embed(0)), "After")).toContainText("no change");
  await expect(live(embed(0)).getByLabel("CPU")).toHaveValue("gfx1010");
  await expect(live(embed(0)).getByRole("checkbox")).toBeFocused();
  await live(embed(0)).getByRole("checkbox").check();
  await expect(region(live(embed(0)), "After")).toContainText("1 removed");
  await expect(page.locator("iframe")).toHaveCount(1);

  await embed(1).getByLabel("CPU").selectOption("gfx1200");
  await expect(region(live(embed(1)), "Assembly")).toContainText("s_wait_kmcnt");

  await embed(3).getByRole("checkbox", { name: "machine-cse" }).press("Space");
  await expect(live(embed(3)).getByRole("note")).toHaveText("The -O2 pipeline.");
  await expect(live(embed(3)).getByRole("checkbox")).toBeChecked();

  await embed(2).getByLabel("MIR input").press("ControlOrMeta+Home");
  await page.keyboard.type("# before", { delay: 30 });
  await expect(live(embed(2)).getByLabel("MIR input")).toBeFocused();
  await page.keyboard.type(" and after\n");
  await expect(live(embed(2)).locator(".editor .cm-line").first()).toHaveText("# before and after");
  expect(site.sent.filter((path) => path.endsWith("worker_bg.wasm"))).toHaveLength(1);
});

test("until the compiler has come, the old result is dimmed and typing is kept", async ({
  page,
  site,
  host,
  write,
}) => {
  let release = (): void => undefined;
  const held = new Promise<void>((resolve) => (release = resolve));
  await page.route("**/mirscope-worker_bg.wasm", (route) => held.then(() => route.continue()));
  write("index.html", document(html(site.url, "S_NOP 1\n")));
  await page.goto(host.url);
  const before = await end(page);
  await page.getByLabel("MIR input").fill("S_NOP 2\n");
  await expect(page.getByRole("status")).toHaveText("Loading the compiler…");
  await expect(page.frameLocator("iframe").getByLabel("MIR input")).toContainText("S_NOP 2");
  await page.getByLabel("MIR input").fill("S_NOP 3\n");
  expect(await end(page)).toBe(before);
  release();
  await expect(region(live(page), "Assembly")).toContainText("s_nop 3");
});

test("a repeated pass is unticked once", async ({ page, site, host, write }) => {
  write("index.html", document(html(site.url, example("commute"), "--passes", "machine-cse,machine-cse")));
  await page.goto(host.url);
  await page.getByRole("checkbox").first().uncheck();
  const boxes = live(page).getByRole("checkbox");
  const ticks = () => boxes.evaluateAll((all) => all.map((box) => (box as HTMLInputElement).checked));
  await expect.poll(ticks).toEqual([false, true]);
  await boxes.first().check();
  await boxes.last().uncheck();
  await expect.poll(ticks).toEqual([true, false]);
  await expect(region(live(page), "After")).toContainText("1 removed");
});

test("markup in the input stays text", async ({ page, site, host, write }) => {
  const markup = '</pre></template></mir-scope><img src=x onerror="document.title=1"> &amp; é';
  const input = `# ${markup}\n---\nname: f\nbody: |\n  bb.0:\n    INLINEASM &"; <img src=x>", 1\n    S_ENDPGM 0\n...\n`;
  write("index.html", document(html(site.url, input)));
  await page.goto(host.url);
  await expect(page.getByLabel("MIR input")).toHaveValue(input);
  await expect(region(page, "Assembly")).toContainText("; <img src=x>");
  await expect(page.locator("img, iframe")).toHaveCount(0);
});

test("a result is dropped if its author edits the text or a setting", async ({ page, site, host, write }) => {
  const snippet = html(site.url, "S_NOP 1\n");
  const edits = [snippet.replace("S_NOP 1", "S_NOP 2"), snippet.replace("<mir-scope", '<mir-scope cpu="gfx900"')];
  write("index.html", document(...edits));
  await page.goto(host.url);
  await expect(region(live(page.locator("mir-scope").first()), "Assembly")).toContainText("s_nop 2");
  await expect(region(live(page.locator("mir-scope").last()), "Assembly")).toContainText("gfx900");
});

test("attributes for the looks apply to the written result", async ({ page, site, host, write }) => {
  const given = (attributes: string) => html(site.url, "S_NOP 1\n").replace("<mir-scope", `<mir-scope ${attributes}`);
  const attributes = ['id="a" panes="after" theme="dark"', 'panes="asm" readonly', "hidden"];
  write("index.html", document(...attributes.map(given)));
  await page.goto(host.url);
  const embed = (at: number) => page.locator("mir-scope").nth(at);
  await expect(embed(0).getByRole("region")).toHaveText([/^After/]);
  await expect(embed(0).locator(".written")).toHaveCSS("background-color", "rgb(20, 24, 30)");
  await expect(embed(1).getByRole("region")).toHaveCount(3);
  await expect(embed(1).getByLabel("MIR input")).not.toBeEditable();
  await expect(embed(2)).toBeHidden();
  await expect(page.locator("iframe")).toHaveCount(0);
});

test("it works through innerHTML, and where inline styles are forbidden", async ({ page, site, host, write }) => {
  const snippet = html(site.url, example("commute"));
  const policy = `<meta http-equiv="Content-Security-Policy" content="style-src 'self'">`;
  write("index.html", document(policy, snippet));
  await page.goto(host.url);
  await page.locator("#end").evaluate((end, snippet) => (end.innerHTML = snippet), snippet);
  for (const at of [0, 1]) {
    const removed = page.locator("mir-scope").nth(at).locator(".removed");
    await expect(removed).toHaveCSS("background-color", "rgb(253, 236, 236)");
  }
  await expect(page.locator("iframe")).toHaveCount(0);
});

test("Copy embed writes what `mirscope html` does", async ({ app, site }) => {
  await app.paste(example("stale-checks"));
  expect(await app.copy("Copy embed")).toBe(html(site.url, example("stale-checks")));
});
