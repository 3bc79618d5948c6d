// Paste, tick, pick a CPU, read three panes.

import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { example, exampleFile, expect, test } from "./playground";
import { mirscope, optionalProgram, repository } from "./programs";

const cpus = ["gfx942", "gfx1010", "gfx1200"];

test("opens on a working example with three panes in view", async ({ app, page }) => {
  await expect(app.pane("Before")).toContainText("%2:sreg_32 = COPY %1");
  await expect(app.line("After", "V_READFIRSTLANE_B32")).toHaveClass(/edited/);
  await expect(app.pane("Assembly")).toContainText("v_readfirstlane_b32");
  for (const name of ["Before", "After", "Assembly"]) await expect(app.pane(name)).toBeInViewport({ ratio: 1 });
  expect(await page.evaluate(() => document.documentElement.scrollHeight)).toBe(900);

  await expect(app.pane("After")).not.toContainText("tracksRegLiveness");
  await app.button("Whole output").click();
  await expect(app.pane("After")).toContainText("implicitArgPtr");
  await expect(app.line("After", "V_READFIRSTLANE_B32")).toBeInViewport();
  await app.pane("After").getByRole("textbox").press("ControlOrMeta+Home");
  await expect(app.pane("After")).toContainText("tracksRegLiveness");
});

test("every example gives the bytes of the native build", async ({ app, page }) => {
  const files = readdirSync(join(repository, "public/examples")).map(exampleFile);
  const titles = await page.getByLabel("Examples").locator("option:enabled").allTextContents();
  expect(titles.length).toBe(files.length);
  for (const title of titles) {
    await page.getByLabel("Examples").selectOption(title);
    await app.settled();
    const input = await app.input();
    expect(files).toContain(input);
    expect(await app.copy("Copy after"), title).toBe(mirscope(["run", "-", "--show", "after"], input));
    expect(await app.copy("Copy assembly"), title).toBe(mirscope(["run", "-", "--show", "assembly"], input));
  }
});

test("the copied command makes llc print the copied assembly", async ({ app }, info) => {
  const llc = optionalProgram("llc-22");
  mkdirSync(info.outputDir, { recursive: true });
  writeFileSync(join(info.outputDir, "input.mir"), example("commute"));
  await app.paste(example("commute"));
  for (const cpu of cpus) {
    await app.pickCpu(cpu);
    const script = `llc() { ${llc} "$@"; }\n${await app.copy("Copy command")}`;
    const printed = execFileSync("bash", ["-o", "pipefail", "-c", script], { cwd: info.outputDir, encoding: "utf8" });
    expect(await app.copy("Copy assembly")).toBe(printed);
  }
});

test("unticking a pass undoes it, and a pass that assembly needs says so", async ({ app }) => {
  await app.pass("si-fix-sgpr-copies").uncheck();
  await expect(app.pane("After")).toContainText("no change");
  await expect(app.messages).toContainText("Assembly needs si-fix-sgpr-copies");
  await expect(app.pane("Assembly")).toContainText("v_readfirstlane_b32");

  await app.paste(example("commute"));
  await expect(app.line("Assembly", "v_mul_lo_u32")).toHaveCount(1);
  await app.pass("machine-cse").uncheck();
  await expect(app.line("Assembly", "v_mul_lo_u32")).toHaveCount(2);
});

test("llc's own output follows a change of CPU", async ({ app }) => {
  await app.paste(await app.copy("Copy after"));
  await app.pickCpu("gfx1200");
  await expect(app.pane("Assembly")).toContainText("s_wait_kmcnt");
  await expect(app.messages).toContainText("target-cpu");
});

test("a mistyped opcode is underlined and mended with one click", async ({ app, page }) => {
  await app.paste(example("readfirstlane").replace("= S_MUL_I32", "= S_MULL_I32"));
  await expect(page.locator(".cm-lintRange-error")).toHaveText("S_MULL_I32");
  await expect(app.pane("After")).toHaveClass(/stale/);
  await expect(app.pane("After")).toContainText("V_READFIRSTLANE_B32");
  await app.button("S_MUL_I32").click();
  await expect(app.pane("After")).not.toHaveClass(/stale/);
  expect(await app.input()).toBe(example("readfirstlane"));
});

test("a verifier report marks its instruction", async ({ app, page }) => {
  await app.paste(example("commute").replace("%3:vgpr_32", "%3:sreg_32"));
  await expect(app.messages).toContainText("Illegal virtual register");
  await expect(page.locator(".editor .cm-line:has(.cm-lintRange-error)").first()).toContainText("%3:sreg_32");
});

test("the function picker narrows the panes", async ({ app, page }) => {
  await app.paste(example("commute") + example("move-to-valu").replaceAll(/^#.*/gm, ""));
  await expect(app.pane("Before")).toContainText("V_MUL_LO_U32");
  await page.getByLabel("Function").selectOption("move_to_valu");
  await expect(app.pane("Before")).not.toContainText("V_MUL_LO_U32");
  await expect(app.pane("Assembly")).toContainText("move_to_valu:");
});

test("the start can be overridden", async ({ app, page }) => {
  await app.paste(example("matrix-hazard"));
  await expect(page.getByLabel("Start").locator("option").first()).toHaveText("prologepilog (automatic)");
  await expect(app.pane("Assembly")).toContainText("s_waitcnt");
  await page.getByLabel("Start").selectOption("branch-relaxation");
  await expect(app.pane("Assembly")).not.toContainText("s_waitcnt");
  expect(await app.copy("Copy command")).toContain("-start-before=branch-relaxation");
});

test("Pipeline mode switches optional passes off with -opt-disable", async ({ app, page }) => {
  await app.paste(example("commute"));
  await app.button("Pipeline").click();
  await expect(app.pane("After")).not.toContainText("%0");
  await expect(app.line("Assembly", "v_mul_lo_u32")).toHaveCount(1);
  await app.pass("machine-cse").uncheck();
  await expect(app.line("Assembly", "v_mul_lo_u32")).toHaveCount(2);
  await expect(page.getByRole("group", { name: "llc commands" })).toContainText(/-O2 .*-opt-disable=machine-cse/);
  await expect(app.pass("prologepilog")).toHaveCount(0);
});

test("the editor works before the compiler arrives", async ({ page, site }) => {
  let release = (): void => undefined;
  const held = new Promise<void>((resolve) => (release = resolve));
  await page.route("**/mirscope-worker_bg.wasm", (route) => held.then(() => route.continue()));
  await page.goto(site.url);
  await page.getByLabel("MIR input").fill("S_NOP 7");
  await expect(page.getByText("Loading the compiler")).toBeVisible();
  release();
  await expect(page.getByRole("region", { name: "Assembly" })).toContainText("s_nop 7");
});

test.describe("a broken worker is restarted", () => {
  const sabotage = {
    crashed: () => {
      self.onmessage = () => {
        throw new Error("out of luck");
      };
    },
    "gave no answer": () => {
      self.onmessage = () => {
        for (;;);
      };
    },
  };
  for (const [words, damage] of Object.entries(sabotage)) {
    test(words, async ({ app, page }) => {
      await page.workers()[0]?.evaluate(damage);
      await app.paste(example("commute"));
      await expect(app.messages).toContainText(words);
      expect(await app.input()).toBe(example("commute"));
      await app.pickCpu("gfx1200");
      await expect(app.pane("Assembly")).toContainText("v_mul_lo_u32");
      await expect(app.messages).not.toContainText(words);
    });
  }
});

test("a long run shows its progress, and is dropped when the user types", async ({ app, page }) => {
  await app.paste("S_NOP 0");
  const dropped = page.workers()[0];
  // However quick the machine, this run goes on until the worker is stopped.
  await dropped?.evaluate(() => {
    const scope = self as unknown as { isProgressDue: () => boolean; reportProgress: (pass: string) => void };
    const { isProgressDue, reportProgress } = scope;
    scope.isProgressDue = () => true;
    scope.reportProgress = (pass) => {
      for (;;) if (isProgressDue()) reportProgress(pass);
    };
  });
  await page.keyboard.type("0");
  await expect(page.locator(".status")).toHaveText(/Running [a-z-]+…/);
  await page.keyboard.type("7");
  await expect(app.pane("Assembly")).toContainText("s_nop 7");
  await expect.poll(() => page.workers()).not.toContain(dropped);
  await expect(app.messages).not.toContainText("restarted");
});
