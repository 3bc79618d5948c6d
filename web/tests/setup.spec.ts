// The page says what ran and what it read: the mode, the level, the llc program, and each line that it could not use.

import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { example, expect, Playground, test } from "./playground";
import { optionalProgram } from "./programs";

const IR = `define i32 @helper(i32 %x) {
  %y = mul i32 %x, %x
  ret i32 %y
}
define amdgpu_kernel void @kernel(ptr addrspace(1) %out) {
  store i32 1, ptr addrspace(1) %out
  ret void
}
`;

function compilersOutput(): string {
  const args = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-stop-after=finalize-isel", "-o", "-"];
  return execFileSync(optionalProgram("llc-22"), args, { input: IR, encoding: "utf8" });
}

async function expectMode(app: Playground, mode: "Passes" | "Pipeline"): Promise<void> {
  const level = mode === "Pipeline" ? "at -O2" : "at -O0";
  await expect(app.button(mode)).toHaveAttribute("aria-pressed", "true");
  await expect(app.pane("Assembly").locator(".summary")).toContainText(level);
  await expect(app.page.getByRole("group", { name: "Counts" })).toContainText(level);
}

test("a compiler's output opens in Pipeline mode, until the user picks a mode", async ({ app, page, context }) => {
  const expectShared = async (mode: "Passes" | "Pipeline"): Promise<void> => {
    const link = await app.copy("Copy link");
    const reader = new Playground(await context.newPage());
    await reader.open(link);
    await expectMode(reader, mode);
    await reader.page.close();
  };
  await app.pass("si-fix-sgpr-copies").uncheck();
  await app.paste(compilersOutput());
  await expectMode(app, "Pipeline");
  await expect(app.pass("machine-cse")).toBeChecked();
  await expectShared("Pipeline");
  expect(await app.copy("Copy embed")).toContain('mode="auto"');

  await app.button("Passes").click();
  await expectMode(app, "Passes");
  await app.editor.press("ControlOrMeta+End");
  await page.keyboard.type("# typed\n");
  await expectShared("Passes");

  await app.openFile(`# Opened\n${compilersOutput()}`);
  await expectMode(app, "Pipeline");
  await app.pass("machine-cse").uncheck();
  await expectMode(app, "Pipeline");
  expect(await app.copy("Copy command")).toContain("-opt-disable=machine-cse");

  await app.paste(example("commute"));
  await expectMode(app, "Passes");
});

test("the counts say when they are the kernels'", async ({ app, page }) => {
  const counts = page.getByRole("group", { name: "Counts" });
  await app.paste(compilersOutput());
  await expect(counts).toContainText("Counts of the kernels");
  await page.getByLabel("Function").selectOption("helper");
  await expect(counts).not.toContainText("kernels");
});

test("the llc program is remembered, runs, and stays out of links", async ({ app, page, context, site }, info) => {
  const program = info.outputPath("my llvm's bin/llc");
  mkdirSync(info.outputPath("my llvm's bin"), { recursive: true });
  symlinkSync(optionalProgram("llc-22"), program);
  writeFileSync(info.outputPath("input.mir"), example("commute"));
  await app.paste(example("commute"));
  const link = await app.copy("Copy link");
  await page.getByLabel("Your llc").fill(program);
  expect(await app.copy("Copy link")).toBe(link);

  const later = new Playground(await context.newPage());
  await later.open(site.url);
  await expect(later.page.getByLabel("Your llc")).toHaveValue(program);
  const script = await later.copy("Copy command");
  const printed = execFileSync("bash", ["-o", "pipefail", "-c", script], { cwd: info.outputDir, encoding: "utf8" });
  expect(printed).toBe(await later.copy("Copy assembly"));
});

test("lines that are left out are dimmed", async ({ app }) => {
  await app.paste("Could you look at this?\n```\nS_NOP 0\nS_ENDPGM 0\n```\nThanks a lot");
  const dimmed = app.editor.locator(".cm-line:has(.left-out)");
  await expect(dimmed).toContainText(["Could you look at this?", "Thanks a lot"]);
  await expect(dimmed.filter({ hasText: "S_" })).toHaveCount(0);
  await app.paste(example("commute"));
  await expect(dimmed).toHaveCount(0);
});

test("several errors are all marked", async ({ app }) => {
  await app.paste("S_NOP 0\nS_NOPP 1\nS_NOP 2\nS_NOPP 3\nS_ENDPGM 0\n");
  await expect(app.editor.locator(".cm-line:has(.cm-lintRange-error)")).toHaveText(["S_NOPP 1", "S_NOPP 3"]);
  await expect(app.messages.locator("li.error")).toHaveCount(2);
});
