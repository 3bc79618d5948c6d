// Themes, layout, the keyboard and accessibility.

import axe from "axe-core";
import { example, expect, test } from "./playground";

for (const colorScheme of ["light", "dark"] as const) {
  test(`axe-core finds nothing serious in the ${colorScheme} theme`, async ({ app, page }) => {
    await page.emulateMedia({ colorScheme });
    await page.evaluate(axe.source);
    await app.paste(example("stale-checks"));
    for (const view of ["Side by side", "Compare CPUs", "Control flow"]) {
      await app.button(view).click();
      await app.settled();
      const { violations } = await page.evaluate(() => (window as unknown as { axe: typeof axe }).axe.run());
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      expect(serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`))).toEqual([]);
    }
  });
}

test("the chosen theme outlasts a reload", async ({ app, page }) => {
  await app.button("Theme").click();
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});

test("changes have a sign as well as a colour", async ({ app }) => {
  await app.paste(example("commute"));
  await expect(app.pane("Before").getByTitle("removed")).toHaveText("−");
  await expect(app.pane("After").getByTitle("edited")).toHaveText("~");
});

test("panes resize by pointer and by key", async ({ app, page }) => {
  const width = async () => (await app.pane("Before").boundingBox())?.width ?? 0;
  const bar = page.getByRole("separator", { name: "Width of the pane on the left" }).first();
  await bar.hover();
  await page.mouse.down();
  await page.mouse.move(300, 700);
  await page.mouse.up();
  expect(Math.abs((await width()) - 300)).toBeLessThan(4);
  await bar.press("ArrowRight");
  expect(await width()).toBeGreaterThan(320);
});

test("a narrow page stacks its panes and never scrolls sideways", async ({ app, page }) => {
  for (const width of [800, 380]) {
    await page.setViewportSize({ width, height: 900 });
    expect((await app.pane("Assembly").boundingBox())?.width).toBeGreaterThan(width - 20);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
  }
});

test("Tab reaches every part, and the cursor points as the mouse does", async ({ app, page }) => {
  const reached = new Set<string>();
  while (!reached.has("Generated code") && reached.size < 400) {
    await page.keyboard.press("Tab");
    const name = await page.evaluate(
      () => document.activeElement?.ariaLabel ?? document.activeElement?.textContent.trim() ?? "",
    );
    reached.add(reached.has(name) ? String(reached.size) : name);
  }
  for (const name of ["Copy link", "MIR input", "Update checks", "Search", "Copy after", "Generated code"]) {
    expect(reached).toContain(name);
  }
  await app.pane("After").getByRole("textbox").press("ControlOrMeta+Home");
  for (let line = 0; line < 4; line++) await page.keyboard.press("ArrowDown");
  await expect(app.pane("Before").locator(".relative")).toContainText("COPY $sgpr0");
});
