// The page without a pointer.

import { expect, test } from "./playground";

test("each region is one shortcut away", async ({ app, page }) => {
  const regions = [
    page.getByLabel("CPU"),
    app.editor,
    page.locator(".notes .scroll"),
    app.pass("si-fix-sgpr-copies"),
    page.getByRole("group", { name: "Timeline" }).getByRole("button").first(),
    ...["Before", "After", "Assembly"].map((name) => app.pane(name).getByRole("textbox")),
  ];
  const text = await app.input();
  for (const [digit, region] of regions.entries()) {
    await page.keyboard.press(`Alt+${String(digit)}`);
    await expect(region).toBeFocused();
  }
  expect(await app.input()).toBe(text);
});

test("the first Tab shows the shortcuts", async ({ app, page }) => {
  await page.keyboard.press("Tab");
  await page.keyboard.press("ArrowRight");
  await expect(app.button("Go to Input")).toContainText("Alt+1");
  await page.keyboard.press("Enter");
  await expect(app.editor).toBeFocused();
});

test("the pass list and the timeline are one tab stop each", async ({ app, page }, info) => {
  await app.editor.focus();
  const groups: (string | null | undefined)[] = [];
  while (groups.at(-1) !== "MIR going in" && groups.length < 200) {
    await page.keyboard.press("Tab");
    groups.push(await page.evaluate(() => document.activeElement?.closest("[aria-label]")?.ariaLabel));
  }
  info.annotations.push({ type: "Tabs from the editor to Before", description: String(groups.length) });
  expect(groups.length).toBeLessThan(25);
  for (const name of ["Pass list", "Timeline"]) expect(groups.filter((group) => group === name)).toHaveLength(1);

  await page.keyboard.press("Alt+3");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Space");
  await expect(page.getByRole("group", { name: "Pass list" }).getByRole("checkbox").nth(1)).toBeChecked();
  await page.keyboard.press("Space");
  await app.settled();
  await page.keyboard.press("Alt+4");
  await page.keyboard.press("End");
  await page.keyboard.press("Enter");
  await app.settled();
  const last = page.getByRole("group", { name: "Timeline" }).getByRole("button").last();
  await expect(last).toHaveAttribute("aria-pressed", "true");
  await expect(last).toBeFocused();
});

test("completion works on an unindented line", async ({ app, page }) => {
  await app.paste("S_NOP 0\n");
  await page.keyboard.type("S_ENDP");
  await page
    .getByRole("option", { name: /^S_ENDPGM/ })
    .first()
    .click();
  expect(await app.input()).toBe("S_NOP 0\nS_ENDPGM");
});
