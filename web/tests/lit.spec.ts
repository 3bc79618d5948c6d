// RUN lines, failed checks, and writing checks.

import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { example, expect, test } from "./playground";
import { optionalProgram } from "./programs";

test("each RUN line is a chip that applies its CPU and passes", async ({ app, page }) => {
  const other = "# RUN: llc -mtriple=r600 -mcpu=cypress -run-pass=machine-cse -o - %s | FileCheck %s\n";
  await app.paste(other + example("move-to-valu"));
  const chips = page.getByRole("group", { name: "RUN lines" }).getByRole("button");
  await expect(chips).toHaveText([/PASS gfx942/, /PASS gfx1200/, /UNSUPPORTED cypress/]);
  await app.pass("si-fix-sgpr-copies").uncheck();
  await chips.nth(1).click();
  await expect(page.getByLabel("CPU")).toHaveValue("gfx1200");
  await expect(app.pass("si-fix-sgpr-copies")).toBeChecked();
});

test("a failed check is joined to the output", async ({ app, page }) => {
  await app.paste(example("stale-checks"));
  await expect(app.button(/FAIL gfx942/)).toBeVisible();
  await expect(page.locator(".editor .cm-line:has(.cm-lintRange-error)")).toContainText("[[B:");
  await expect(page.getByRole("list", { name: "Failed checks" })).toContainText("Searched from");
  await expect(app.pane("After").locator(".remark.error")).toContainText("line 14");
  await app.line("editor", "[[B:").hover();
  await expect(app.pane("After").locator(".relative").first()).toBeVisible();
});

test("an exported test passes under llc and FileCheck", async ({ app }, info) => {
  await app.paste(
    "%0:sreg_32 = S_MOV_B32 1\n%1:sreg_32 = S_MUL_I32 %0, 3\n%2:sreg_32 = S_MUL_I32 3, %0\nS_ENDPGM 0, implicit %1, implicit %2",
  );
  await app.pass("machine-cse").check();
  await app.pickCpu("gfx1200");
  await app.button("Export as test").click();
  await expect(app.button(/PASS gfx1200/)).toBeVisible();
  const text = await app.input();
  expect(text).toContain("; CHECK-NEXT: S_ENDPGM 0, implicit [[S_MUL_I32_]], implicit [[S_MUL_I32_]]");

  const [llc, fileCheck] = [optionalProgram("llc-22"), optionalProgram("FileCheck-22")];
  mkdirSync(info.outputDir, { recursive: true });
  writeFileSync(info.outputPath("test.mir"), text);
  const run = /# RUN: (.*)/.exec(text)?.[1] ?? "false";
  const script = run.replace("llc", llc).replace("FileCheck", fileCheck).replaceAll("%s", "test.mir");
  execFileSync("bash", ["-o", "pipefail", "-c", script], { cwd: info.outputDir });
});
