// Whatever is pasted, dropped or opened. The native tests have every form; these show that the page says what it did.

import { example, expect, test } from "./playground";

const clean = example("readfirstlane");
const prefixed = (prefix: string) => clean.replaceAll(/^(?=.|\n)/gm, prefix);

test("wrapped MIR gives the result of the clean file, with a note", async ({ app }) => {
  const assembly = await app.copy("Copy assembly");
  const forms = {
    "new side of the diff": `Review of a change\n\n================\n@@ -0,0 +1,20 @@\n${prefixed("+")}----------------\nDone`,
    "Markdown fence": `Try this:\n\`\`\`mir\n${clean}\`\`\`\nThanks`,
    quoting: `You wrote:\n${prefixed("> ")}`,
    indentation: prefixed("    "),
    "no-break": clean.replaceAll(" ", "\u00a0"),
    "newer triple": clean.replace("amdgcn-amd-amdhsa -mcpu=gfx942", "amdgpu9.42-amd-amdhsa"),
  };
  for (const [note, text] of Object.entries(forms)) {
    await app.paste(text);
    await expect(app.messages).toContainText(note);
    expect(await app.copy("Copy assembly")).toBe(assembly);
  }
});

test("bare instructions and dumps run", async ({ app }) => {
  await app.paste("$vgpr0 = V_MOV_B32_e32 41, implicit $exec");
  await expect(app.pane("Assembly")).toContainText("v_mov_b32_e32 v0, 41");
  await app.paste(
    "# Machine code for function g: NoPHIs\n\nbb.0 (%ir-block.0):\n  S_NOP 3\n\n# End machine code for function g.",
  );
  await expect(app.pane("Before")).toContainText("S_NOP 3");
  await app.messages.getByRole("button", { name: "This is gfx942 code" }).click();
  await app.messages.getByRole("button", { name: "This is a kernel" }).click();
  await expect(app.pane("Assembly")).toContainText("s_nop 3");
});

test("bare IR instructions, assembly and logs are named", async ({ app, page }) => {
  await app.paste("  %sum = add i32 %a, %b\n");
  await expect(app.messages).toContainText("LLVM IR");
  await app.paste("\ts_endpgm\n");
  await expect(app.messages).toContainText("This is assembly");
  await app.paste(
    "# | t.ll:7:9: error: GCN: expected string not found in input\n# | ; GCN: s_nop 1\n" +
      "# | <stdin>:5:2: note: possible intended match here\n# |  s_nop 0\n",
  );
  await expect(page.getByRole("list", { name: "Failed checks" })).toContainText(/GCN: s_nop 1.*Nearest.*s_nop 0/);
});

test("a file can be opened or dropped", async ({ app, page }) => {
  const buffer = Buffer.from(`\ufeff${example("commute").replaceAll("\n", "\r\n")}`, "utf16le");
  await page.locator("input[type=file]").setInputFiles({ name: "a.mir", mimeType: "text/plain", buffer });
  await expect(app.pane("Assembly")).toContainText("commute:");
  const dataTransfer = await page.evaluateHandle((text) => {
    const data = new DataTransfer();
    data.items.add(new File([text], "b.mir"));
    return data;
  }, example("wait-alu"));
  await app.editor.dispatchEvent("drop", { dataTransfer });
  await expect(app.pane("Assembly")).toContainText("s_wait_alu");
  expect(await app.input()).toBe(example("wait-alu"));
});

test("a change of CPU offers what the test then needs", async ({ app }) => {
  await app.paste(example("divergent-branch"));
  await app.pickCpu("gfx1010");
  await app.button("Add +wavefrontsize64").click();
  await expect(app.pane("Assembly")).toContainText("s_or_b64 exec");

  await app.page.getByLabel("Examples").selectOption("A matrix hazard");
  await app.pickCpu("gfx1200");
  await expect(app.messages).toContainText("gfx942");
  await app.button("Switch to gfx942").click();
  await expect(app.pane("Assembly")).toContainText("v_mfma");
});

test("a missing stack pointer is supplied, and said", async ({ app }) => {
  await app.paste(example("stack-slots").replace(/machineFunctionInfo:\n( {2}.*\n)*/, ""));
  await expect(app.messages).toContainText("stackPtrOffsetReg");
  await expect(app.pane("Assembly")).toContainText("s32");
  await expect(app.pane("After")).toContainText("$sp_reg");
});
