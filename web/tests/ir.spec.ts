// LLVM IR as the input: its panes, its timeline, the DAG, and the way on to MIR.

import { exampleFile, expect, test, type Playground } from "./playground";
import { mirscope } from "./programs";

const shiftAdd = exampleFile("shift-add.ll");

async function pasteIr(app: Playground, text: string): Promise<void> {
  await app.paste(text);
  await expect(app.button("Continue as MIR")).toBeVisible({ timeout: 30_000 });
  await app.settled();
}

async function pickStep(app: Playground, pass: string): Promise<void> {
  await app.button(`${pass} changed the code`).first().click();
  await expect(app.page.locator(".picked")).toContainText(pass);
  await app.settled();
}

test("IR in a mail opens in Pipeline mode, and its lines light up their code", async ({ app }) => {
  await pasteIr(app, `Does this fold?\n\n${shiftAdd.replace(/^/gm, "> ")}\n\nThanks`);
  await expect(app.button("Pipeline")).toHaveAttribute("aria-pressed", "true");
  await expect(app.line("editor", "%sum = add").locator(".tok-opcode")).toHaveText("add");
  await expect(app.pane("After")).toContainText("V_LSHL_ADD_U32_e64");
  expect(await app.copy("Copy assembly")).toBe(mirscope(["run", "-", "--show", "assembly"], shiftAdd));

  await app.line("Before", "%sum = add").hover();
  for (const [pane, text] of [
    ["editor", "%sum = add"],
    ["After", "V_LSHL_ADD_U32_e64"],
    ["Assembly", "v_lshl_add_u32"],
  ] as const) {
    await expect(app.line(pane, text)).toHaveClass(/relative/);
  }
  await app.line("Assembly", "s_setpc_b64").hover();
  await expect(app.line("Before", "ret i32")).toHaveClass(/relative/);
  await expect(app.line("Before", "%sum = add")).not.toHaveClass(/relative/);
});

test("a DAG step shows its nodes as text and as a graph, with the rule", async ({ app, page }) => {
  await pasteIr(app, shiftAdd);
  await expect(page.locator(".steps .notation")).toHaveText(["IR", "DAG", "MIR"]);
  await expect(page.locator(".passes .selection")).toContainText(/Agrees with llc on \d+\.\d %/);
  await pickStep(app, "dag-select");
  await expect(app.line("Before", "= shl")).toHaveClass(/removed/);
  await expect(app.pane("After")).toContainText("selected by the rule shift_add");

  await app.button("DAG graph").click();
  const node = app.pane("DAG graph").locator(".node.changed", { hasText: "shift_add" });
  await expect(node).toHaveAccessibleName(/^t\d+ V_LSHL_ADD_U32_e64/);
  await node.click();
  await expect(app.line("After", "V_LSHL_ADD_U32_e64")).toHaveClass(/relative/);

  const link = await app.copy("Copy link");
  await page.goto("about:blank");
  await app.open(link);
  await expect(app.pane("After")).toContainText("selected by the rule shift_add");
});

test("an IR pass can be looked at, and left out", async ({ app }) => {
  await pasteIr(app, exampleFile("private-array.ll"));
  await pickStep(app, "amdgpu-promote-alloca");
  await expect(app.line("Before", "= alloca")).toHaveClass(/removed|edited/);
  await expect(app.pane("After")).toContainText("extractelement");
  await app.pass("amdgpu-promote-alloca").uncheck();
  await expect(app.pane("Assembly")).toContainText("scratch_load_dword");
  expect(await app.copy("Copy command")).toContain("-opt-disable=amdgpu-promote-alloca -o - input.ll");
});

test("a mistyped instruction is underlined, and its fix mends it", async ({ app }) => {
  await pasteIr(app, shiftAdd.replace("%sum = add", "%sum = addd"));
  await expect(app.editor.locator(".cm-lintRange-error")).toHaveText("addd");
  await app.messages.getByRole("button", { name: "add", exact: true }).click();
  await expect(app.pane("Assembly")).toContainText("v_lshl_add_u32");
});

test("Continue as MIR puts the picked step in the editor, and Undo brings the IR back", async ({ app, page }) => {
  await pasteIr(app, shiftAdd);
  await pickStep(app, "si-fold-operands");
  await app.button("Continue as MIR").click();
  await expect(app.messages).toContainText("This is the MIR after si-fold-operands.");
  await expect(app.button("Continue as MIR")).toHaveCount(0);
  expect(await app.input()).toMatch(/^# RUN: llc .* -start-after=si-fold-operands -o - %s\n\n--- \|/);
  await expect(app.pane("Assembly")).toContainText("v_lshl_add_u32 v0, v0, 5, v1");
  await page.keyboard.press("ControlOrMeta+z");
  await expect(app.pane("Before")).toContainText("V_LSHL_ADD_U32_e64");
  await expect(app.button("Continue as MIR")).toBeVisible();
  expect(await app.input()).toBe(shiftAdd);
});
