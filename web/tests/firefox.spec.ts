// The main path, links and embeds in Firefox, which Playwright can drive only in a build of its own.

import { mkdirSync, writeFileSync } from "node:fs";
import { launch, type Frame, type Page } from "puppeteer-core";
import { example, expect, test } from "./playground";
import { mirscope, optionalProgram } from "./programs";
import { Site } from "./site";

const textOf = (where: Page | Frame | undefined, pane: string) => async () =>
  where?.evaluate((pane) => document.querySelector(`section[aria-label=${pane}]`)?.textContent ?? "", pane);

test("Firefox", async ({ site }, info) => {
  const browser = await launch({
    browser: "firefox",
    executablePath: optionalProgram("firefox-esr", "firefox"),
    timeout: 90_000,
  });
  const host = await Site.serve(info.outputDir, "/", "localhost");
  try {
    const page = await browser.newPage();
    await page.setViewport({ width: 1440, height: 900 });

    await test.step("the main path", async () => {
      await page.goto(site.url);
      await expect.poll(textOf(page, "Assembly")).toContain("v_readfirstlane_b32");
      await page.select("[aria-label=Examples]", "CSE: commuted operands");
      await page.select("#cpu", "gfx1200");
      await expect.poll(textOf(page, "Assembly")).toContain("s_wait_kmcnt");
      await expect.poll(textOf(page, "After")).toContain("1 removed");
      await page.focus("[aria-label='MIR input']");
      await page.keyboard.type("# typed\n");
      await page.$eval("[aria-describedby=about-machine-cse]", (box) => {
        (box as HTMLElement).click();
      });
      await expect.poll(textOf(page, "After")).toContain("no change");
    });

    await test.step("a link", async () => {
      const other = await (await browser.createBrowserContext()).newPage();
      await other.goto(await page.evaluate(() => location.href));
      await expect.poll(textOf(other, "Assembly")).toContain("s_wait_kmcnt");
      await expect.poll(textOf(other, "After")).toContain("no change");
      expect(await other.$eval(".editor", (editor) => editor.textContent)).toContain("# typed");
    });

    await test.step("comparing", async () => {
      await page.click("::-p-text(Pin and compare)");
      await page.select("#cpu", "gfx942");
      await expect.poll(textOf(page, "Base")).toContain("s_wait_kmcnt");
      await expect.poll(textOf(page, "Now")).toContain("s_waitcnt");
      expect(await page.$$eval("section[aria-label=Now] .cm-line:is(.added, .edited)", (all) => all.length)).not.toBe(
        0,
      );

      await page.type("textarea.output", "s_sleep 9");
      await expect.poll(textOf(page, "'Other compiler'")).toContain("s_sleep 9");
      await expect.poll(textOf(page, "'LLVM 22'")).toContain("s_waitcnt");
    });

    await test.step("an embed", async () => {
      mkdirSync(info.outputDir, { recursive: true });
      const element = `<mir-scope><pre>${example("wait-alu")}</pre></mir-scope>`;
      writeFileSync(info.outputPath("index.html"), `<script src="${site.url}embed.js" defer></script>${element}`);
      const hostPage = await browser.newPage();
      await hostPage.goto(host.url);
      await expect
        .poll(() =>
          textOf(hostPage.frames()[1], "Assembly")()
            .catch(() => "")
            .then(String),
        )
        .toContain("s_wait_alu");
    });

    await test.step("an embed that holds its result", async () => {
      const snippet = mirscope(["html", "-", "--base", site.url], example("commute"));
      writeFileSync(info.outputPath("written.html"), `<!doctype html>${snippet}`);
      writeFileSync(info.outputPath("unscripted.html"), `<!doctype html>${snippet.replace(/<script.*/, "")}`);
      const hostPage = await browser.newPage();
      const height = () => hostPage.$eval("mir-scope", (element) => element.getBoundingClientRect().height);
      await hostPage.goto(`${host.url}unscripted.html`);
      expect(await hostPage.$eval("mir-scope >>> .after", (after) => after.textContent)).toContain("1 removed");
      const unscripted = await height();

      await hostPage.goto(`${host.url}written.html`);
      const box = await hostPage.$("mir-scope >>> input:enabled");
      expect(await height()).toBe(unscripted);
      expect(hostPage.frames()).toHaveLength(1);
      await box?.click();
      await expect.poll(async () => Boolean(await hostPage.$("mir-scope >>> iframe:not([inert])"))).toBe(true);
      await expect.poll(textOf(hostPage.frames()[1], "After")).toContain("no change");
    });
  } finally {
    host.close();
    await browser.close();
  }
});
