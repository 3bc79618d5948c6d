// The ways of seeing why.

import { example, expect, test } from "./playground";

test("changed operands are marked within the line, and remarks stand beside it", async ({ app }) => {
  await app.paste(example("commute"));
  await expect(app.line("Before", "%3:vgpr_32 =")).toHaveClass(/removed/);
  await expect(app.line("After", "%5:vgpr_32 =").locator(".edit")).toHaveText("%2");
  await expect(app.pane("Before").locator(".remark").first()).toContainText("machine-cse");
  await app.button("Remarks").click();
  await expect(app.page.locator(".remark")).toHaveCount(0);
});

test("a fold and a refusal each give their reason", async ({ app }) => {
  await app.paste(example("fold").replace(/# RUN.*/, ""));
  await app.pass("si-fix-sgpr-copies").setChecked(false);
  await app.pass("si-fold-operands").check();
  await expect(app.line("After", "V_MUL_LO_U32").locator(".edit")).toHaveText("7");
  await expect(app.pane("After").locator(".remark.done")).toContainText(/.{20}si-fold-operands/);
  await expect(app.pane("After").locator(".remark.declined")).toContainText(/literal.*si-fold-operands/);
});

test("pointing lights up relatives, defs and uses", async ({ app }) => {
  await app.line("After", "S_XOR_B32").getByText("%3", { exact: true }).hover();
  await expect(app.editor.locator(".relative")).toContainText("S_XOR_B32");
  await expect(app.pane("Before").locator(".relative")).toContainText("S_XOR_B32");
  await expect(app.pane("Assembly").locator(".relative")).toContainText("s_xor_b32");
  await expect(app.line("After", "S_MUL_I32").locator(".register-def")).toHaveText("%3");
  await expect(app.line("Before", "S_XOR_B32").locator(".register-use")).toHaveText("%3");
});

test("hover and completion come from the facts", async ({ app, page }) => {
  await app.paste("  $vgpr0 = V_ADD_F32_e64 0, $vgpr0, 3, $vgpr1, 0, 0, implicit $mode, implicit $exec\n");
  await app.editor.getByText("V_ADD_F32_e64").hover();
  await expect(page.locator(".explanation")).toContainText(/src0_modifiers.*\$mode.*8 bytes.*gfx6 to gfx12/);
  await app.editor.getByText("3", { exact: true }).hover();
  await expect(page.locator(".explanation")).toContainText(/^src1_modifiers.*neg, abs/);
  await page.keyboard.type("  S_ENDP");
  await page
    .getByRole("option", { name: /^S_ENDPGM/ })
    .first()
    .click();
  await expect(app.editor).toContainText("S_ENDPGM");
});

test("a step of the timeline shows its own before and after", async ({ app, page }) => {
  const timeline = page.getByRole("group", { name: "Timeline" });
  await expect(timeline.getByRole("button", { name: "si-wqm changed nothing" })).toBeAttached();
  await timeline.getByRole("button", { name: "si-insert-waitcnts changed the code" }).click();
  await expect(app.line("After", "S_WAITCNT")).toHaveClass(/added/);
  await expect(app.pane("Before")).toContainText("$sgpr");
  await app.button("Show the whole run").click();
  await expect(app.pane("After")).not.toContainText("S_WAITCNT");
});

test("passes can be searched, reordered and repeated", async ({ app, page }) => {
  await page.getByLabel("Search").fill("machine-cs");
  await expect(page.getByRole("checkbox")).toHaveCount(1);
  await app.pass("machine-cse").check();
  await app.button("Move up machine-cse").click();
  await app.button("Repeat si-fix-sgpr-copies").click();
  expect(await app.copy("Copy command")).toContain("-run-pass=machine-cse,si-fix-sgpr-copies,si-fix-sgpr-copies");
});

test("counts, pressure, the three CPUs and the graph", async ({ app, page }) => {
  await app.paste(example("commute"));
  await expect(page.getByRole("group", { name: "Counts" })).toContainText(
    /Instructions\d+ \(-\d\)Code bytes\d+ \(-\d+\)/,
  );
  await expect(app.pane("Before").getByTitle("Live here: 3 VGPRs").first()).toBeVisible();

  await app.button("Compare CPUs").click();
  await expect(app.pane("gfx942")).toContainText("s_waitcnt");
  await expect(app.pane("gfx1200")).toContainText("s_wait_kmcnt");

  await app.paste(example("loop"));
  await app.button("Control flow").click();
  await expect(app.pane("Control flow").locator(".node")).toHaveCount(3);
  await expect(app.pane("Control flow").locator(".edge.back")).toHaveCount(1);
});

test("a known bug of llc raises its warning", async ({ app }) => {
  await app.paste(`# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -run-pass=machine-cse -o - %s
    %0:vreg_64_align2 = COPY $vgpr0_vgpr1
    %1:vreg_64_align2 = COPY $vgpr2_vgpr3
    %2:vreg_64_align2 = V_PK_MOV_B32 8, %0, 8, %1, 0, 0, 0, 0, 0, implicit $exec
    %3:vreg_64_align2 = V_PK_MOV_B32 8, %1, 8, %0, 0, 0, 0, 0, 0, implicit $exec
    S_ENDPGM 0, implicit %2, implicit %3`);
  await expect(app.messages.getByRole("link")).toHaveAttribute("href", /llvm-project\/\w+\/217719$/);
});

test("long panes draw only what is in view, and scroll together", async ({ app }) => {
  const moves = Array.from({ length: 12_000 }, (_, at) => `$sgpr4 = S_MOV_B32 ${String(at + 100)}`);
  await app.paste(moves.join("\n"));
  await expect(app.pane("After")).toContainText("S_MOV_B32 100");
  expect(await app.pane("After").locator(".cm-line").count()).toBeLessThan(400);
  await app.pane("Before").hover();
  await app.page.mouse.wheel(0, 100_000);
  const middle = async (pane: string) => {
    const lines = await app.pane(pane).locator(".cm-line").allTextContents();
    return Number(lines[lines.length >> 1]?.split(" ").at(-1));
  };
  await expect.poll(() => middle("Before")).toBeGreaterThan(3000);
  for (const pane of ["After", "Assembly"]) {
    await expect.poll(async () => Math.abs((await middle(pane)) - (await middle("Before")))).toBeLessThan(60);
  }
});

test("a pane stays where it is when lines above and below change", async ({ app, page }) => {
  const moves = Array.from({ length: 600 }, (_, at) => `$sgpr4 = S_MOV_B32 ${String(at + 1000)}`);
  const top = () =>
    app
      .pane("Assembly")
      .locator(".cm-scroller")
      .evaluate((scroller) => scroller.scrollTop);
  await app.paste(moves.join("\n"));
  await app.pane("Assembly").hover();
  await page.mouse.wheel(0, 4000);
  await expect.poll(top).toBeGreaterThan(3900);
  await app.pass("si-shrink-instructions").check();
  await expect(app.pane("Assembly")).toContainText("s_movk_i32 s4, 0x4d8");
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  expect(await top()).toBeGreaterThan(3900);
});
