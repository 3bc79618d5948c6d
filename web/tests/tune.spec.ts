// The level, the flags, the counts, the pressure chart and reducing.

import { example, expect, test } from "./playground";

/** Nine values of 16 registers each, all live at once. */
const CROWDED = [
  ...Array.from({ length: 9 }, (_, at) => `$${tuple(at)} = IMPLICIT_DEF`),
  ...Array.from({ length: 60 }, () => "S_NOP 0"),
  "$vgpr144 = V_MOV_B32_e32 77, implicit $exec",
  ...Array.from({ length: 9 }, (_, at) => `S_NOP 1, implicit $${tuple(at)}`),
  "S_ENDPGM 0",
].join("\n    ");
const KERNEL = `--- |
  define amdgpu_kernel void @k() "amdgpu-flat-work-group-size"="256,256" { ret void }
...
---
name: k
tracksRegLiveness: true
machineFunctionInfo:
  isEntryFunction: true
body: |
  bb.0:
    ${CROWDED}
...
`;

function tuple(at: number): string {
  return Array.from({ length: 16 }, (_, part) => `vgpr${String(16 * at + part)}`).join("_");
}

test("the level and the flags reach the command, and a link and a draft keep them", async ({ app, page, site }) => {
  await app.paste(example("commute"));
  await page.getByLabel("Level").selectOption("3");
  const flags = page.getByRole("combobox", { name: "Flags" });
  await flags.pressSequentially("-enable-mis");
  const options = page.getByRole("listbox", { name: "Suggestions" }).getByRole("option");
  await expect(options.first()).toHaveText(/^-enable-misched \w+/);
  await flags.press("ArrowDown");
  await flags.press("Enter");
  await options.filter({ hasText: "-enable-misched=0" }).click();
  await expect(page.locator(".flag-sentences")).toHaveText(/^-enable-misched \w+/);

  const link = await app.copy("Copy link");
  for (const address of [link, site.url]) {
    await page.goto("about:blank");
    await app.open(address);
    await expect(flags).toHaveValue("-enable-misched=0");
    expect(await app.copy("Copy command")).toMatch(/-O3 .*-enable-misched=0/);
  }
  await flags.fill("-enable-mished");
  await flags.press("Enter");
  await expect(app.messages).toContainText("did you mean -enable-misched?");
});

test("the counts say what limits the occupancy", async ({ app, page }) => {
  await app.paste(KERNEL);
  await app.pickCpu("gfx942");
  const counts = page.getByRole("group", { name: "Counts" });
  for (const text of ["Waits", "AGPRs0", "LDS bytes0", "VGPR spills0", "Occupancy3"]) {
    await expect(counts).toContainText(text);
  }
  await expect(counts).toContainText("limited by its 145 VGPRs. With 128 VGPRs (17 fewer) it would run 4.");
  await expect(counts).not.toContainText("Differences");
});

test("the pressure chart has the budget, and its peak leads to the live values", async ({ app, page }) => {
  await app.paste(KERNEL);
  await app.pickCpu("gfx942");
  await app.button("Pressure chart").click();
  const chart = app.pane("Register pressure");
  await expect(chart).toContainText("VGPRs: budget 512");
  await expect(chart).toContainText("128 for another wave");
  await expect(app.line("After", "V_MOV_B32_e32 77")).not.toBeInViewport();
  await app.button("Peak: 145 VGPRs").click();
  await expect(app.line("After", "V_MOV_B32_e32 77")).toBeInViewport();
  await expect(chart.locator("tbody tr")).toHaveCount(10);
  await expect(chart.locator("tbody tr").first()).toHaveText("16$vgpr0…vgpr15IMPLICIT_DEF");
  await chart.getByRole("button", { name: "IMPLICIT_DEF" }).first().click();
  await expect(app.line("After", "vgpr15 = IMPLICIT_DEF")).toBeInViewport();
  await page.reload();
  await expect(chart).toContainText("VGPRs: budget 512");
});

test("a budget far above the peak does not flatten the curve", async ({ app }) => {
  await app.paste(example("loop"));
  await app.button("Pressure chart").click();
  const chart = app.pane("Register pressure");
  await expect(chart).toContainText("VGPRs: budget 128, far above");
  await expect(app.button("Peak: 1 SGPR")).toBeVisible();
  expect((await chart.locator("path").first().boundingBox())?.height).toBeGreaterThan(40);
});

test("Reduce keeps the error with one click, and one undo takes it back", async ({ app, page }) => {
  const input = example("readfirstlane").replace("= S_MUL_I32", "= S_MULL_I32");
  await app.paste(input);
  await app.button("Reduce").click();
  await expect(page.getByRole("form", { name: "Reducing" })).toContainText(/Reduced: \d+ lines are now \d+/);
  await expect(app.messages).toContainText("S_MULL_I32");
  expect((await app.input()).split("\n").length).toBeLessThan(12);
  await page.keyboard.press("ControlOrMeta+z");
  expect(await app.input()).toBe(input);
});

test("Reduce keeps a miscompile's warning", async ({ app, page }) => {
  await app.paste(`# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -run-pass=machine-cse -o - %s
    %0:vreg_64_align2 = COPY $vgpr0_vgpr1
    %1:vreg_64_align2 = COPY $vgpr2_vgpr3
    S_SLEEP 1
    %2:vreg_64_align2 = V_PK_MOV_B32 8, %0, 8, %1, 0, 0, 0, 0, 0, implicit $exec
    %3:vreg_64_align2 = V_PK_MOV_B32 8, %1, 8, %0, 0, 0, 0, 0, 0, implicit $exec
    S_ENDPGM 0, implicit %2, implicit %3`);
  await app.button("Reduce").click();
  await expect(page.getByRole("form", { name: "Reducing" })).toContainText(/Reduced:.*It keeps the warning/);
  expect(await app.input()).not.toContain("S_SLEEP");
  await app.settled();
  await expect(app.messages.getByRole("link")).toHaveAttribute("href", /217719$/);
});

test("Reduce finds one wrong opcode in 12,000 lines", async ({ app, page }) => {
  const moves = Array.from({ length: 195 }, (_, at) => `    %${String(at)}:sreg_32 = S_MOV_B32 ${String(at)}\n`);
  const body = `body: |\n  bb.0:\n${moves.join("")}    S_ENDPGM 0\n`;
  const functions = Array.from({ length: 60 }, (_, at) => `---\nname: f${String(at)}\n${body}`);
  await app.openFile(functions.join("").replace(/(name: f30\n[^]*?)S_MOV_B32 99/, "$1S_MOVE_B32 99"));
  await app.button("Reduce").click();
  await expect(page.getByRole("form", { name: "Reducing" })).toContainText(/Reduced: 12,?00\d lines are now \d\./);
  expect(await app.input()).toContain("S_MOVE_B32 99");
});

test("Reduce asks for a text to keep, and says when there is no such text", async ({ app, page }) => {
  await app.paste(KERNEL);
  await app.button("Reduce").click();
  const bar = page.getByRole("form", { name: "Reducing" });
  await page.getByLabel("Keep").fill("v_nothing");
  await page.keyboard.press("Enter");
  await expect(bar).toContainText("Neither After nor Assembly matches");
  await page.getByLabel("Keep").fill("v_mov_b32.* 0x4d");
  await app.button("Shrink").click();
  await expect(bar).toContainText("Reduced:");
  expect(await app.input()).not.toContain("S_NOP");
  await expect(app.pane("Assembly")).toContainText("0x4d");
});

/** Every second line must stay, so it takes hundreds of tries. */
const STUBBORN = Array.from({ length: 400 }, (_, at) => `S_NOP ${String(at % 2)}\n`).join("");

test("Reduce shows its progress, and Stop keeps the best so far", async ({ app, page }) => {
  await app.paste(
    `# A comment that can go.\n---\nname: f\nbody: |\n  bb.0:\n${STUBBORN.replaceAll("S_", "    S_")}...\n`,
  );
  await app.button("Reduce").click();
  await page.getByLabel("Keep").fill("(?s)(S_NOP 1.*?){200}");
  await page.keyboard.press("Enter");
  const bar = page.getByRole("form", { name: "Reducing" });
  await expect(bar).toContainText(/of \d+ lines, [1-9]\d* tried, dropping/);
  await app.button("Stop").click();
  await expect(bar).toContainText(/Stopped[:,]/);
  await app.settled();
  await expect(app.pane("After")).toContainText("S_NOP 1");

  await app.button("Shrink").click();
  await expect(bar).toContainText("dropping");
  await app.editor.focus();
  await page.keyboard.press("ControlOrMeta+Home");
  await page.keyboard.type("# mine\n");
  await expect(bar).toContainText("the text was left alone");
  expect(await app.input()).toMatch(/^# mine\n/);
});
