// Links, history, drafts and Markdown.

import { example, expect, Playground, test } from "./playground";
import { mirscope } from "./programs";

const panes = (app: Playground) =>
  Promise.all(["Before", "After", "Assembly"].map((name) => app.pane(name).locator(".cm-content").innerText()));

test("a link opens the same experiment in a new profile", async ({ app, page, browser }) => {
  await app.paste(example("commute"));
  await app.pickCpu("gfx1200");
  await page.getByRole("button", { name: "regallocfast changed the code" }).last().click();
  await page.locator(".editor .cm-lineNumbers").getByText("14", { exact: true }).click();
  const link = await app.copy("Copy link");
  await expect(page).toHaveURL(link);
  expect(mirscope(["link", "--decode", link])).toBe(example("commute"));

  const other = new Playground(await (await browser.newContext()).newPage());
  await other.open(link);
  await expect.poll(() => panes(other)).toEqual(await panes(app));
  await expect(other.page.getByText("show regallocfast alone")).toBeVisible();
  await expect(other.page.locator(".cm-selectionBackground")).toBeVisible();
  await other.page.context().close();
});

test("a link from the command line opens", async ({ app, site }) => {
  await app.open(mirscope(["link", "-", "--cpu", "gfx1200", "--base", site.url], example("commute")).trim());
  await expect(app.pane("Assembly")).toContainText("s_wait_kmcnt");
});

test("Back and Forward go through the experiments", async ({ app, page }) => {
  await app.pickCpu("gfx1010");
  await app.paste(example("commute"));
  await page.goBack();
  await expect(app.editor).toContainText("V_BFREV_B32");
  await page.goBack();
  await expect(page.getByLabel("CPU")).toHaveValue("gfx942");
  await page.goForward();
  await expect(page.getByLabel("CPU")).toHaveValue("gfx1010");
});

test("a bad link says so and leaves the draft alone", async ({ app, page, site }) => {
  await app.paste(example("commute"));
  const link = await app.copy("Copy link");
  const bad = { "cut short": link.slice(0, -40), damaged: `${link}AAAA`, "newer mirscope": link.replace("#1.", "#9.") };
  for (const [words, url] of Object.entries(bad)) {
    await page.goto(url);
    await expect(app.messages).toContainText(words);
    await page.reload();
    await expect(app.messages).toContainText(words);
    await expect(app.editor).toContainText("name: commute");
  }
  await app.open(site.url);
  expect(await app.input()).toBe(example("commute"));
});

test("each tab keeps its own draft over a reload", async ({ app, page, context, site }) => {
  await app.paste("S_NOP 1");
  const second = new Playground(await context.newPage());
  await second.open(site.url);
  await second.paste("S_NOP 2");
  await page.bringToFront();
  await app.editor.pressSequentially("234");
  await page.reload();
  await expect(app.editor).toHaveText("S_NOP 1234");
  await second.page.reload();
  await expect(second.editor).toHaveText("S_NOP 2");
});

test("from a mail to a review comment in one paste and one click", async ({ app, site }) => {
  await app.paste(`A fix\n\n@@ -0,0 +1,9 @@\n${example("commute").replaceAll(/^/gm, "+")}\n----------------\nDone`);
  const comment = await app.copy("Copy as Markdown");
  expect(comment).toContain(`[machine-cse on gfx1010, in mirscope](${site.url}#1.`);
  expect(comment).toMatch(/```diff\n[^`]*\n- +%3:vgpr_32 = V_MUL_LO_U32_e64[^`]*```/);
  expect(comment).toContain("llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 -run-pass=machine-cse");
});

test("markup stays text", async ({ app, page }) => {
  const markup = "<img src=x id=injected>";
  await app.paste(example("commute").replace("name: commute", `name: '${markup}'`));
  await expect(page.getByLabel("Function")).toContainText(markup);
  await expect(app.pane("Assembly")).toContainText(markup);
  await app.button("Control flow").click();
  await expect(app.pane("Control flow").locator(".node")).toHaveCount(1);
  await page.getByLabel("Features").fill(markup);
  await page.keyboard.press("Enter");
  expect(await app.copy("Copy command")).toContain(`-mattr='+${markup}'`);
  await app.paste(example("commute").replace("tracksRegLiveness", markup));
  await expect(app.messages).toContainText(markup);
  await expect(page.locator("#injected")).toHaveCount(0);
});
