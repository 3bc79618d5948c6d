// GlobalISel: generic MIR, the switch for the selector, and the two side by side.

import { example, exampleFile, expect, test } from "./playground";
import { mirscope } from "./programs";

const FIRST_NEED = { timeout: 30_000 };

test("a function goes through the four steps to assembly", async ({ app, page }) => {
  const input = exampleFile("four-steps.ll");
  await app.paste(input);
  await expect(page.getByLabel("Selector", { exact: true })).toHaveValue("global-isel", FIRST_NEED);
  for (const [step, before, after] of [
    ["irtranslator", "@llvm.umin.i64", "G_UMIN"],
    ["legalizer", "G_UMIN", "G_SELECT"],
    ["regbankselect", "_(s1) = G_ICMP", "vcc(s1) = G_ICMP"],
    ["instruction-select", "G_SELECT", "V_CNDMASK_B32_e64"],
  ] as const) {
    await app.button(`${step} changed the code`).click();
    await expect(page.locator(".picked")).toContainText(step);
    await expect(app.pane("Before")).toContainText(before);
    await expect(app.pane("After")).toContainText(after);
  }
  expect(await app.copy("Copy assembly")).toBe(mirscope(["run", "-", "--show", "assembly"], input));
});

test("generic MIR finds its own start as passes are ticked", async ({ app, page }) => {
  await app.paste("%0:_(s32) = COPY $vgpr0\n%1:_(s32) = G_MUL %0, %0\n$vgpr0 = COPY %1\nSI_RETURN implicit $vgpr0\n");
  await expect(app.pane("Assembly")).toContainText("v_mul_lo_u32", FIRST_NEED);
  for (const [pass, after, start] of [
    ["legalizer", "_(s32) = G_MUL", "amdgpu-postlegalizer-combiner"],
    ["regbankselect", "vgpr(s32) = G_MUL", "amdgpu-regbank-combiner"],
    ["instruction-select", "V_MUL_LO_U32_e64", "si-fix-sgpr-copies"],
  ] as const) {
    await app.pass(pass).check();
    await expect(page.getByLabel("Start").locator("option:checked")).toHaveText(`${start} (automatic)`);
    await expect(app.pane("After")).toContainText(after);
    await expect(app.pane("Assembly")).toContainText("v_mul_lo_u32");
  }
});

test("hovering explains a type and a bank", async ({ app, page }) => {
  await app.paste(example("banks"));
  await expect(app.pane("After")).toContainText("vcc(s1)", FIRST_NEED);
  await app.line("After", "vcc(s1)").getByText("vcc").first().hover();
  await expect(page.locator(".explanation")).toContainText(/register bank vcc.*for each lane/);
  // The type follows its bank, and is no element of its own.
  const bank = await app.line("After", "G_CONSTANT").getByText("sgpr").first().boundingBox();
  await page.mouse.move((bank?.x ?? 0) + (bank?.width ?? 0) * 1.6, (bank?.y ?? 0) + 5);
  await expect(page.locator(".explanation")).toContainText(/type s32.*32 bits/);
});

test("the switch and the comparison go into a link", async ({ app, page }) => {
  await app.paste(exampleFile("shift-add.ll"));
  await page.getByLabel("Selector", { exact: true }).selectOption("GlobalISel", FIRST_NEED);
  await expect(page.locator(".steps .notation")).toHaveText(["IR", "MIR"]);
  await app.button("Compare selectors").click();
  await app.line("SelectionDAG", "v_lshl_add_u32").hover();
  await expect(app.pane("GlobalISel").locator(".relative").first()).toContainText("add");

  const link = await app.copy("Copy link");
  await page.goto("about:blank");
  await app.open(link);
  await expect(app.pane("GlobalISel")).toContainText("s_setpc_b64");
  await expect(page.getByLabel("Selector", { exact: true })).toHaveValue("global-isel");
});
