// Edits that buttons make: Undo, double clicks, and the selection.

import { example, expect, Playground, test } from "./playground";

const BARE = "%0:sreg_32 = S_MOV_B32 1\n%1:sreg_32 = S_MUL_I32 %0, 3\n%2:sreg_32 = S_MUL_I32 3, %0\nS_ENDPGM 0\n";

/** The text that the reader of the copied link finds selected. */
async function sharedSelection(app: Playground): Promise<string> {
  const link = await app.copy("Copy link");
  const reader = new Playground(await app.page.context().newPage());
  await reader.open(link);
  await reader.editor.focus();
  await reader.page.keyboard.press("ControlOrMeta+c");
  const selected = (await reader.page.locator(".cm-selectionBackground").count()) > 0;
  const text = await reader.page.evaluate(() => navigator.clipboard.readText());
  await reader.page.close();
  return selected ? text.trim() : "";
}

test("Ctrl+Z works straight after Update checks", async ({ app, page }) => {
  await app.paste(example("stale-checks"));
  await app.button("Update checks").dblclick();
  await expect(app.button(/PASS gfx942/)).toBeVisible();
  await expect(app.messages).not.toContainText("meanwhile");
  await page.keyboard.press("ControlOrMeta+z");
  await expect(app.button(/FAIL gfx942/)).toBeVisible();
  expect(await app.input()).toBe(example("stale-checks"));
});

test("Ctrl+Z takes back the CPU and passes after Export as test", async ({ app, page }) => {
  await app.paste(BARE);
  await app.pass("machine-cse").check();
  await app.pickCpu("gfx1200");
  const link = await app.copy("Copy link");
  await app.button("Export as test").click();
  await expect(app.button(/PASS gfx1200/)).toBeVisible();
  const exported = await app.copy("Copy link");

  await page.keyboard.press("ControlOrMeta+z");
  await expect(app.editor).not.toContainText("RUN:");
  await app.settled();
  await expect(page.getByLabel("CPU")).toHaveValue("gfx1200");
  await expect(app.pass("machine-cse")).toBeChecked();
  expect(await app.copy("Copy link")).toBe(link);

  await page.keyboard.press("ControlOrMeta+Shift+Z");
  expect(await app.copy("Copy link")).toBe(exported);
});

test("Ctrl+Z takes back the controls that a paste reset, and no others", async ({ app, page }) => {
  await app.paste(BARE);
  await app.pass("machine-cse").check();
  await app.paste(example("readfirstlane"));
  await expect(app.pass("machine-cse")).not.toBeChecked();
  await page.keyboard.press("ControlOrMeta+z");
  await expect(app.pass("machine-cse")).toBeChecked();

  await app.editor.press("ControlOrMeta+End");
  await page.keyboard.type("; typed");
  await app.pickCpu("gfx1200");
  await app.editor.press("ControlOrMeta+z");
  await expect(page.getByLabel("CPU")).toHaveValue("gfx1200");
});

test("Ctrl+Z in a text field leaves the input alone", async ({ app, page }) => {
  await app.paste(BARE);
  await page.getByLabel("Search").press("ControlOrMeta+z");
  expect(await app.input()).toBe(BARE);
});

test("double-clicking a fix applies it once", async ({ app, page }) => {
  const mistyped = BARE.replaceAll("S_MUL_I32", "S_MULL_I32");
  const mended = mistyped.replace("S_MULL_I32", "S_MUL_I32");
  // The second click comes during the next run, or after it, when the next error's fix has taken the place.
  for (const waits of [false, true]) {
    await app.paste(mistyped);
    await app.button("S_MUL_I32").first().hover();
    if (waits) {
      await page.mouse.down();
      await page.mouse.up();
      await app.settled();
      await page.mouse.down({ clickCount: 2 });
      await page.mouse.up({ clickCount: 2 });
    } else {
      await app
        .button("S_MUL_I32")
        .first()
        .evaluate(async (button: HTMLElement) => {
          button.click();
          for (let turn = 0; turn < 100; turn++) await Promise.resolve();
          button.click();
        });
    }
    expect(await app.input()).toBe(mended);
  }
});

test("a shared selection follows edits", async ({ app, page }) => {
  const picked = "%2:vgpr_32 = V_LSHLREV_B32_e64 4, %0, implicit $exec";
  await app.paste(example("stale-checks"));
  await app.selectLine(17);
  expect(await sharedSelection(app)).toBe(picked);

  await app.button("Update checks").click();
  await expect(app.editor).toContainText("NOTE: Assertions");
  expect(await sharedSelection(app)).toBe(picked);

  await page.keyboard.press("ControlOrMeta+z");
  await expect(app.editor).not.toContainText("NOTE: Assertions");
  expect(await sharedSelection(app)).toBe(picked);

  await app.editor.press("Alt+ArrowUp");
  expect(await sharedSelection(app)).toBe(picked);

  await page.getByLabel("Examples").selectOption("CSE: commuted operands");
  await expect(page.locator(".cm-selectionBackground")).toHaveCount(0);
  expect(await sharedSelection(app)).toBe("");
});
