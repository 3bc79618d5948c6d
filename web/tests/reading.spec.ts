// The result comes first, and every control can be read, on any screen.

import type { Locator, Page } from "@playwright/test";
import { buriedChanges, example, expect, test } from "./playground";
import { mirscope } from "./programs";

const linkTo = (base: string, input: string): string => mirscope(["link", "-", "--base", base], input).trim();
const place = (page: Page): Locator => page.getByRole("group", { name: "Changes" });

test("panes open at the first change, and buttons and keys go to the others", async ({ app, page }) => {
  const expectChange = async (number: number): Promise<void> => {
    const value = String(number * 1000);
    await expect(place(page)).toContainText(`Change ${String(number)} of 3`);
    await expect(app.line("Before", `S_MOV_B32 ${value}`)).toBeInViewport();
    await expect(app.line("After", `S_MOVK_I32 ${value}`)).toBeInViewport();
    await expect(app.line("Assembly", `s_movk_i32 s4, 0x${Number(value).toString(16)}`)).toBeInViewport();
  };
  await app.paste(buriedChanges);
  await expectChange(1);
  await page.keyboard.press("F7");
  await expectChange(2);
  await app.button("Next change").click();
  await expectChange(3);
  await page.keyboard.press("n");
  await expectChange(1);
  await app.button("Previous change").click();
  await expectChange(3);
  await page.keyboard.press("Alt+6");
  await page.keyboard.press("p");
  await expectChange(2);

  await test.step("typing moves nothing, and its letters are no shortcuts", async () => {
    await app.editor.press("ControlOrMeta+Home");
    await page.keyboard.type("# nnp\n");
    await app.settled();
    await expect(app.editor).toContainText("# nnp");
    await expectChange(2);
  });
  await test.step("the next change is the one below where the reader has scrolled to", async () => {
    await app.pane("After").hover();
    await page.mouse.wheel(0, -100_000);
    await expect(app.line("After", "bb.0")).toBeInViewport();
    await page.keyboard.press("F7");
    await expectChange(1);
  });
  await test.step("a step of the timeline opens at its own change", async () => {
    await page.getByRole("button", { name: "si-insert-waitcnts changed the code" }).click();
    await expect(app.line("After", "S_WAITCNT")).toBeInViewport();
  });
});

for (const [width, height] of [
  [390, 844],
  [320, 568],
] as const) {
  test.describe(`on a phone of ${String(width)} px`, () => {
    test.use({ viewport: { width, height }, hasTouch: true, isMobile: true });

    test("a link shows its change on the first screen", async ({ app, page, site }) => {
      await app.open(linkTo(site.url, buriedChanges));
      await expect(app.line("Before", "S_MOV_B32 1000")).toBeInViewport({ ratio: 0.9 });
      await expect(app.line("After", "S_MOVK_I32 1000")).toBeInViewport({ ratio: 0.9 });
      await app.button("Next change").tap();
      await expect(app.line("After", "S_MOVK_I32 2000")).toBeInViewport();
      expect(await page.evaluate(() => scrollY)).toBe(0);
    });

    test("so does a link to a comparison", async ({ app, site }) => {
      await app.open(mirscope(["link", "-", "--base", site.url, "--against", "--passes none"], buriedChanges).trim());
      await expect(app.pane("Base").locator(".cm-line:is(.edited, .removed)").first()).toBeInViewport();
    });

    test("only the page scrolls up and down, and code unfolds", async ({ app, page, site }) => {
      await app.open(linkTo(site.url, buriedChanges));
      const scrollers = () =>
        [...document.querySelectorAll("body *")]
          .filter((each) => /auto|scroll/.test(getComputedStyle(each).overflowY))
          .filter((each) => each.scrollHeight > each.clientHeight + 1)
          .map((each) => each.className);
      for (const view of ["Compare CPUs", "Control flow", "Pressure chart", "Side by side"]) {
        await app.button(view).tap();
        await app.settled();
        expect(await page.evaluate(scrollers), view).toEqual([]);
      }

      await app.pane("After").getByRole("button", { name: "Show all" }).tap();
      await expect(app.line("After", "S_MOVK_I32 1000")).toBeInViewport();
      await expect(app.button("Next change")).toBeInViewport();
      await app.button("Next change").tap();
      await expect(app.line("After", "S_MOVK_I32 2000")).toBeInViewport();
      await app.button("Show less").tap();
      await expect(app.line("After", "S_MOVK_I32 2000")).toBeInViewport();
      await app.button("Go to Input").tap();
      await expect(app.button("Update checks")).toBeInViewport();
    });

    test("an error is on the first screen", async ({ app, page, site }) => {
      await app.open(`${site.url}#1.damaged`);
      await expect(page.locator(".alert")).toContainText("Nothing was opened");
      await expect(page.locator(".alert")).toBeInViewport();
    });

    test("line numbers stay beside their lines through a resize", async ({ app, page }) => {
      const drift = () =>
        [...document.querySelectorAll(".cm-editor")].flatMap((editor) => {
          const tops = (all: Element[]) => all.map((each) => each.getBoundingClientRect().top);
          const numbers = [...editor.querySelectorAll<HTMLElement>(".cm-gutterElement")];
          const beside = tops(numbers.filter((each) => each.textContent && each.style.visibility !== "hidden"));
          const lines = tops([...editor.querySelectorAll(".cm-line")]);
          return lines.filter((top, at) => Math.abs(top - (beside[at] ?? 0)) > 1);
        });
      await expect(app.pane("After")).toContainText("1 edited");
      for (const size of [
        { width: height, height: width },
        { width, height },
      ]) {
        await page.setViewportSize(size);
        await expect.poll(() => page.evaluate(drift)).toEqual([]);
      }
    });
  });
}

test("no control is squeezed, cut off or off the screen", async ({ app, page }) => {
  const lines = ["cypress", "cayman", "redwood", "juniper", "barts", "turks", "caicos", "sumo"].map(
    (cpu) => `# RUN: llc -mtriple=r600 -mcpu=${cpu} -run-pass=machine-cse -o - %s | FileCheck %s\n`,
  );
  await app.paste(lines.join("") + example("move-to-valu"));
  await page.getByLabel("Features").fill("+wavefrontsize64,-xnack");
  await page.keyboard.press("Enter");
  await app.settled();
  const unreadable = () =>
    [...document.querySelectorAll<HTMLElement>("button, select, input:not([type=checkbox])")]
      .filter((control) => control.offsetWidth > 0 && !control.closest(".regions, .dot"))
      .filter((control) => {
        const { left, right, width } = control.getBoundingClientRect();
        const isSqueezed = !(control instanceof HTMLButtonElement) && width < 48;
        const isCut = !(control instanceof HTMLSelectElement) && control.scrollWidth > control.clientWidth + 1;
        const panel = (control.closest("section") ?? document.body).getBoundingClientRect();
        return isSqueezed || isCut || left < panel.left || right > panel.right + 1;
      })
      .map((control) => control.id || control.textContent);
  for (const width of [320, 390, 600, 768, 1000, 1280, 1440, 1920]) {
    await page.setViewportSize({ width, height: 800 });
    expect(await page.evaluate(unreadable), `at ${String(width)} px`).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
  }

  await page.setViewportSize({ width: 1280, height: 720 });
  const chips = page.getByRole("group", { name: "RUN lines" }).getByRole("button");
  await expect(chips).toHaveText([/PASS gfx942/, /PASS gfx1200/, /8 UNSUPPORTED/]);
  await chips.last().click();
  await expect(chips).toHaveCount(11);
  for (const at of [0, 1]) await expect(chips.nth(at)).toBeInViewport({ ratio: 1 });
});

test("the first example's timeline is one row on a laptop", async ({ app, page }) => {
  await page.setViewportSize({ width: 1280, height: 800 });
  await app.settled();
  const timeline = await page.getByRole("group", { name: "Timeline" }).boundingBox();
  expect(timeline?.height).toBeLessThan(32);
});

test("a feature that outlasts a paste is named, and dropped with one click", async ({ app, page }) => {
  await page.getByLabel("Features").fill("+wavefrontsize64");
  await page.keyboard.press("Enter");
  await app.paste(example("commute"));
  await expect(app.pane("Assembly").locator(".summary")).toContainText("with +wavefrontsize64");
  await expect(app.messages).toContainText("Features still has +wavefrontsize64");
  await app.button("Drop +wavefrontsize64").click();
  await expect(page.getByLabel("Features")).toHaveValue("");

  await page.getByLabel("Features").fill("+wavefrontsize64");
  await page.keyboard.press("Enter");
  await app.button("Take the features from the input").click();
  await expect(page.getByLabel("Features")).toHaveValue("");
});

test("panes that never had a result say why, and speak of no earlier one", async ({ app, page, site }) => {
  await page.goto("about:blank");
  await app.open(linkTo(site.url, "S_NOP 0\nS_NOPP 0\n"));
  await expect(app.pane("After")).toContainText(/No result: .*S_NOPP/);
  await expect(page.getByText("last good result")).toHaveCount(0);
  await app.paste("S_NOP 0\n");
  await app.paste("S_NOP 0\nS_NOPP 0\n");
  await expect(app.pane("After")).toContainText("last good result");
});
