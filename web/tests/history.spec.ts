// No text is lost: the history, drafts and the address bar.

import type { Page } from "@playwright/test";
import { ballast, example, expect, Playground, test } from "./playground";
import { mirscope } from "./programs";

const linkTo = (text: string, base: string): string => mirscope(["link", "-", "--base", base], text).trim();
const inAddress = (page: Page): string => mirscope(["link", "--decode", "-"], page.url());

test.describe("typing that is not in the address yet outlasts", () => {
  // The page's clock stands still, so the pause after typing never ends.
  test.beforeEach(async ({ app, page }) => {
    await app.paste("S_NOP 1");
    await page.evaluate(() => {
      const start = window.setTimeout.bind(window);
      const held = (act: () => void, delay?: number) => start(act, delay === 300 ? 1e9 : delay);
      Object.assign(window, { setTimeout: held });
    });
    await app.editor.pressSequentially("234");
    expect(inAddress(page)).not.toBe("S_NOP 1234");
  });

  test("Back", async ({ app, page }) => {
    await page.goBack();
    await expect(app.editor).toHaveText("S_NOP 1");
    await page.goForward();
    await expect(app.editor).toHaveText("S_NOP 1234");
    expect(inAddress(page)).toBe("S_NOP 1234");
  });

  test("Back and a reload", async ({ app, page }) => {
    await page.goBack();
    await page.reload();
    await expect(app.editor).toHaveText("S_NOP 1");
    await page.goForward();
    await expect(app.editor).toHaveText("S_NOP 1234");
  });

  test("a link", async ({ app, page, site }) => {
    await page.goto(linkTo("S_NOP 9", site.url));
    await expect(app.editor).toHaveText("S_NOP 9");
    await page.goBack();
    await expect(app.editor).toHaveText("S_NOP 1234");
  });

  test("another page", async ({ app, page, site }) => {
    await page.goto(`${site.url}embed.js`);
    await page.goBack();
    await expect(app.editor).toHaveText("S_NOP 1234");
  });

  test("a paste", async ({ app, page }) => {
    await app.paste("S_NOP 9");
    await page.goBack();
    await expect(app.editor).toHaveText("S_NOP 1234");
    await page.goBack();
    await expect(app.editor).toHaveText("S_NOP 1");
  });
});

test("another's link replaces the draft only once its text is changed", async ({ app, page, context, site }) => {
  const nextVisit = async (): Promise<Playground> => {
    const visit = new Playground(await context.newPage());
    await visit.open(site.url);
    return visit;
  };
  await app.paste("S_NOP 1");
  await app.pickCpu("gfx1200");
  await app.open(linkTo(example("commute"), site.url));
  await page.getByRole("button", { name: "regallocfast changed the code" }).last().click();
  await app.pickCpu("gfx942");
  await app.selectLine(14);
  await page.reload();
  await app.pass("machine-cse").uncheck();
  const visit = await nextVisit();
  await expect(visit.editor).toHaveText("S_NOP 1");
  await expect(visit.page.getByLabel("CPU")).toHaveValue("gfx1200");

  await page.bringToFront();
  await app.editor.press("ControlOrMeta+Home");
  await page.keyboard.type("#");
  await expect((await nextVisit()).editor).toContainText("## The second product");
});

for (const refusal of ["throws", "does nothing"]) {
  test(`a history write that ${refusal} is tried again`, async ({ app, page }) => {
    await page.evaluate((refusal) => {
      history.pushState = history.replaceState = () => {
        if (refusal === "throws") throw new DOMException("too often", "SecurityError");
      };
    }, refusal);
    await app.paste("S_NOP 1");
    await app.paste("S_NOP 2");
    expect(inAddress(page)).toBe(example("readfirstlane"));
    await page.evaluate(() => ["pushState", "replaceState"].map((name) => Reflect.deleteProperty(history, name)));
    await expect.poll(() => inAddress(page)).toBe("S_NOP 2");
    await page.goBack();
    await expect(app.editor).toHaveText("S_NOP 1");
  });
}

test("a text too long for the address outlasts a reload, Back and the tab", async ({ app, page, context, site }) => {
  const large = `# Large\n${ballast(2_200_000)}${example("commute")}`;
  await app.openFile(large);
  expect(page.url()).toBe(`${site.url}#`);
  await page.reload();
  await expect(app.editor).toContainText("# Large");

  const visit = new Playground(await context.newPage());
  await visit.open(site.url);
  await expect(visit.editor).toContainText("# Large");

  await page.bringToFront();
  await app.paste("S_NOP 1");
  await page.goBack();
  await expect(app.editor).toContainText("# Large");
  expect((await app.input()) === large).toBe(true);
});
