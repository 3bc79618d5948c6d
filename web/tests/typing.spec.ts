// What the page leaves undone at a keystroke, so that the result comes sooner.

import { expect, test } from "./playground";

test("a keystroke starts no animation and sets no select, and the caret shows", async ({ app, page }) => {
  await app.paste("S_NOP 1");
  const seen = await page.evaluateHandle(() => {
    const seen = { settings: 0 };
    for (const select of document.querySelectorAll("select")) {
      Object.defineProperty(select, "value", {
        get: () => select.selectedOptions[0]?.value ?? "",
        set: () => seen.settings++,
      });
    }
    return seen;
  });
  await page.keyboard.type("2");
  await expect(app.pane("Assembly")).toContainText("s_nop 12");
  expect(await seen.jsonValue()).toEqual({ settings: 0 });
  expect(await page.evaluate(() => document.getAnimations().length)).toBe(0);
  const ink = await page.locator("body").evaluate((body) => getComputedStyle(body).color);
  await expect(app.line("editor", "S_NOP")).toHaveCSS("caret-color", ink);
});

test("the page says that it is running only after a moment", async ({ app, page }) => {
  await app.paste("S_NOP 1");
  await page.workers()[0]?.evaluate(() => {
    let end: number | undefined;
    const isProgressDue = (): boolean => {
      for (end ??= performance.now() + 3000; performance.now() < end;);
      return false;
    };
    Object.assign(self, { isProgressDue });
  });
  const status = page.locator(".status");
  const times = await status.evaluateHandle((status) => {
    const times = { pressed: 0, shown: 0 };
    document.addEventListener("keydown", () => (times.pressed = performance.now()), { capture: true });
    const note = () => (times.shown ||= status.textContent === "" ? 0 : performance.now());
    new MutationObserver(note).observe(status, { childList: true, characterData: true, subtree: true });
    return times;
  });
  await page.keyboard.type("2");
  await expect(status).toHaveText("Running…");
  expect(await times.evaluate(({ pressed, shown }) => shown - pressed)).toBeGreaterThan(200);
  await expect(app.pane("Assembly")).toContainText("s_nop 12");
  await expect(status).toBeEmpty();
});

test("an underline goes with its error", async ({ app, page }) => {
  await app.paste("S_NOP 1, %");
  await expect(app.editor.locator(".cm-lintRange-error, .cm-lintPoint-error")).not.toHaveCount(0);
  for (let left = ", %".length; left > 0; left--) await page.keyboard.press("Backspace");
  await expect(app.pane("Assembly")).toContainText("s_nop 1");
  await expect(app.editor.locator(".cm-lintRange-error, .cm-lintPoint-error")).toHaveCount(0);
});
