// A result beside a pinned base, another compiler's output, a test's checks, other CPUs and a log.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { example, expect, test, type Playground } from "./playground";
import { mirscope, repository } from "./programs";
import { Site } from "./site";

const log = (name: string): string => readFileSync(join(repository, `core/mirscope/tests/logs/${name}.log`), "utf8");
const changedCounts = (page: Page) => page.getByRole("list", { name: "Change in counts" });

async function reopen(app: Playground): Promise<void> {
  const link = await app.copy("Copy link");
  await app.page.goto("about:blank");
  await app.open(link);
}

test("a pinned base shows what a control changes, also from a link", async ({ app, page }) => {
  await app.paste(example("commute"));
  await app.button("Pin and compare").click();
  await expect(changedCounts(page)).toHaveText("The counts are the same.");
  await app.pass("machine-cse").uncheck();
  for (const isReopened of [false, true]) {
    if (isReopened) await reopen(app);
    await expect(app.pane("Base")).toContainText("machine-cse");
    await expect(app.pane("Now")).toContainText("no passes");
    await expect(changedCounts(page)).toContainText(/Instructions \d+ → \d+ \(\+1\)/);
    await expect(page.getByRole("group", { name: "Counts" })).toContainText("Differences are from the pinned base.");
  }
  await expect(app.pane("Now").locator(".cm-line.added")).toContainText("v_mul_lo_u32");
  await app.button("In After").click();
  await expect(app.pane("Now").locator(".cm-line.added")).toContainText("V_MUL_LO_U32");
  expect(await app.copy("Copy its command")).toContain("-run-pass=machine-cse");

  await app.button("Stop comparing").click();
  await expect(app.pane("Base")).toBeHidden();
  await page.goBack();
  await expect(app.pane("Base")).toContainText("machine-cse");
});

test("the base keeps its text, and a new text outside Difference drops it", async ({ app, page }) => {
  await app.paste("$sgpr0 = S_MOV_B32 7\nS_ENDPGM 0, implicit $sgpr0\n");
  await app.button("Pin and compare").click();
  await app.paste("$sgpr0 = S_MOV_B32 9\nS_ENDPGM 0, implicit $sgpr0\n");
  await reopen(app);
  await expect(app.pane("Base")).toContainText("the input as pinned");
  await expect(app.pane("Base").locator(".edit")).toHaveText("7");
  await expect(app.pane("Now").locator(".edit")).toHaveText("9");

  await app.button("Side by side").click();
  await app.paste("S_ENDPGM 0\n");
  await app.button("Difference").click();
  await expect(page.getByRole("main")).toContainText("keeps this result");
});

test("a patched compiler's MIR or assembly, with and without register numbers", async ({ app, page }) => {
  await app.paste(example("commute"));
  const [after, assembly] = [await app.copy("Copy after"), await app.copy("Copy assembly")];
  await app.button("Difference").click();
  const field = page.getByLabel("Another compiler's output");
  const edited = app.pane("Other compiler").locator(".cm-line.edited");

  await field.fill(after.replace("V_MUL_LO_U32_e64", "V_MUL_HI_U32_e64"));
  await expect(edited).toHaveText(/V_MUL_HI_U32_e64/);

  await field.fill(assembly.replace(/(v_mul_lo_u32 v)\d+/, "$199").replace("; %bb.0:", "$&\n\ts_nop 3"));
  await expect(edited).toHaveText(/v_mul_lo_u32 v99/);
  await app.button("Ignore register numbers").click();
  await reopen(app);
  await expect(app.pane("Other compiler").locator(".cm-line.added")).toHaveText(/s_nop 3/);
  await expect(edited).toHaveCount(0);
});

test("a comparison is written into an embed, which stays one when it wakes", async ({ app, page }, info) => {
  await app.paste(example("commute"));
  await app.button("Pin and compare").click();
  await app.pass("machine-cse").uncheck();
  await page.getByLabel("Level").selectOption("1");
  mkdirSync(info.outputDir, { recursive: true });
  writeFileSync(info.outputPath("index.html"), `<meta charset="utf-8">${await app.copy("Copy embed")}`);
  const host = await Site.serve(info.outputDir, "/", "localhost");
  const reader = await page.context().newPage();
  await reader.goto(host.url);
  await expect(reader.getByRole("region", { name: "Now" })).toContainText("no passes, -O1");
  await reader.getByLabel("CPU").selectOption("gfx1200");
  const frame = reader.frameLocator("iframe");
  await expect(frame.getByRole("region", { name: "Now" })).toContainText("gfx1200, no passes, -O1");
  await expect(frame.getByRole("region", { name: "Base" })).toContainText("machine-cse, -O0");
  host.close();
});

test("every place where a patch's checks and LLVM 22 part", async ({ app, page }) => {
  await app.paste(`# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -run-pass=none -o - %s | FileCheck %s
---
name: f
body: |
  bb.0:
    ; CHECK-LABEL: name: f
    ; CHECK: S_NOP 0
    ; CHECK-NEXT: S_SLEEP 1
    ; CHECK-NEXT: S_NOP 2
    ; CHECK-NEXT: S_ENDPGM 0
    S_NOP 0
    S_NOP 1
    S_NOP 2
    S_NOP 3
    S_ENDPGM 0
...
`);
  const places = page.getByRole("list", { name: "Places where they part" }).getByRole("listitem");
  await expect(places).toHaveText([/−S_NOP 1.*\+; CHECK-NEXT: S_SLEEP 1/, /^−S_NOP 3\d+$/]);
  await places.first().getByRole("button", { name: "8", exact: true }).click();
  await expect(app.editor).toBeFocused();
});

test("Compare CPUs gives the line and the reason for another CPU's MIR", async ({ app }) => {
  await app.paste("%0:vgpr_32 = IMPLICIT_DEF\n%1:sreg_64 = V_CMP_EQ_U32_e64 %0, 0, implicit $exec\nS_ENDPGM 0\n");
  await app.pickCpu("gfx942");
  await app.button("Compare CPUs").click();
  for (const text of ["line 2", "%1:sreg_64 = V_CMP_EQ_U32_e64", "Expected a SReg_32", "fits gfx942 and not gfx1200"]) {
    await expect(app.pane("gfx1200")).toContainText(text);
  }
});

test("a log's dumps can be picked, linked to and opened as input", async ({ app, page }) => {
  await expect(app.button("Log")).toHaveCount(0);
  await app.paste(log("quiet"));
  await app.button("Log").click();
  await expect(app.pane("Dumps")).toContainText("the log does not name the CPU");
  await app.pickCpu("gfx1010");
  await expect(app.pane("Dumps")).toContainText("mirscope reaches every later one");

  await app.button("after si-insert-waitcnts").click();
  await reopen(app);
  await expect(app.pane("From")).toContainText("f after postmisched");
  await expect(app.pane("Dump").locator(".cm-line.added").first()).toContainText("S_WAITCNT");

  await app.button("after amdgpu-isel").click();
  await expect(app.pane("Dump")).toContainText("f after amdgpu-isel");
  await app.button("Open as input").click();
  await expect(app.pass("si-fold-operands")).toBeChecked();
  await expect(app.pane("After")).toContainText("V_CNDMASK_B32_e64 0, 7");
  await page.keyboard.press("ControlOrMeta+z");
  expect(await app.input()).toBe(log("quiet"));
});

test("the first pass where a log parts from mirscope is marked", async ({ app, site }) => {
  const [head = "", ...tail] = log("all").split(/(?=\(machine-sink\))/);
  const patched = head + tail.join("").replaceAll("S_ENDPGM 0", "S_ENDPGM 1");
  await app.open(mirscope(["link", "-", "--cpu", "gfx942", "--base", site.url], patched).trim());
  await app.button("Log").click();
  await expect(app.button("after machine-sink ≠ parts here")).toHaveAttribute("aria-pressed", "true");
  await app.button("From mirscope").click();
  await expect(app.pane("From")).toContainText("mirscope, renumbered");
  await expect(app.pane("Dump").locator(".cm-line.edited")).toHaveText(/S_ENDPGM 1/);
});
