// Any CPU can be picked, or none, and any three compared.

import { mkdirSync, writeFileSync } from "node:fs";
import { example, expect, Playground, test } from "./playground";
import { Site } from "./site";

const NO_MCPU = `# RUN: llc -mtriple=amdgcn -run-pass=machine-cse -o - %s
# RUN: llc -mtriple=amdgcn -mcpu=tonga -run-pass=machine-cse -o - %s
---
name: nothing
body: |
  bb.0:
    S_ENDPGM 0
...
`;

test("the select has the featured CPUs, and then each family", async ({ app, page }) => {
  const select = page.getByLabel("CPU");
  await expect(select.locator("optgroup").first().locator("option")).toHaveText([
    /^gfx942 .*MI300X/,
    /^gfx1010 /,
    /^gfx1200 /,
  ]);
  const gfx8 = select.locator('optgroup[label^="gfx8"]');
  await expect(gfx8.locator("option[value=fiji]")).toHaveText(/another name for gfx803/);
  await expect(select.locator('optgroup[label$="RDNA 3"] option').last()).toHaveText(/^gfx11-generic/);

  await app.pickCpu("fiji");
  await expect(app.pane("Assembly").locator(".summary")).toContainText("fiji");
  expect(await app.copy("Copy command")).toContain("-mcpu=fiji");
});

test("the suggested features follow the CPU", async ({ app, page }) => {
  const suggested = (feature: string) => page.locator(`#Features-choices option[value="${feature}"]`);
  await expect(suggested("+xnack")).toHaveCount(1);
  await expect(suggested("+wavefrontsize64")).toHaveCount(0);
  await app.pickCpu("gfx1100");
  await expect(suggested("+wavefrontsize64")).toHaveCount(1);
  await expect(suggested("+real-true16")).toHaveCount(1);
  await expect(suggested("+xnack")).toHaveCount(0);
});

test("no -mcpu comes from a RUN line or from the select, and links keep it", async ({ app, page, context }) => {
  const expectNone = async (where: Playground): Promise<void> => {
    await expect(where.page.getByLabel("CPU").locator("option:checked")).toHaveText("no -mcpu");
    await expect(where.pane("Assembly").locator(".summary")).toContainText("no -mcpu");
    expect(await where.copy("Copy command")).not.toContain("-mcpu");
  };
  const expectShared = async (): Promise<void> => {
    const link = await app.copy("Copy link");
    const reader = new Playground(await context.newPage());
    await reader.open(link);
    await expectNone(reader);
    await reader.page.close();
  };
  await app.paste(NO_MCPU);
  await expectNone(app);
  await expectShared();
  await app.button(/tonga/).click();
  await expect(page.getByLabel("CPU")).toHaveValue("tonga");

  await app.paste("S_ENDPGM 0");
  await expect(page.getByLabel("CPU")).toHaveValue("gfx942");
  await app.pickCpu("no -mcpu");
  await expectNone(app);
  await expectShared();
});

test("any three CPUs are compared, in links and embeds too", async ({ app, page, context }, info) => {
  const columns = (where: Playground) => where.page.locator(".panes select option:checked");
  await app.button("Compare CPUs").click();
  await expect(columns(app)).toHaveText([/^gfx942/, /^gfx1010/, /^gfx1200/]);
  await page.getByLabel("Target of column 1").selectOption("gfx900");
  await page.getByLabel("Target of column 3").selectOption("gfx1100");
  await expect(app.pane("gfx1100")).toContainText("s_waitcnt");
  await page.goBack();
  await expect(app.pane("gfx1200")).toContainText("s_wait_kmcnt");
  await page.goForward();
  await expect(columns(app)).toHaveText([/^gfx900/, /^gfx1010/, /^gfx1100/]);

  const [link, embed] = [await app.copy("Copy link"), await app.copy("Copy embed")];
  const reader = new Playground(await context.newPage());
  await reader.open(link);
  await expect(columns(reader)).toHaveText([/^gfx900/, /^gfx1010/, /^gfx1100/]);
  await expect(reader.pane("gfx900")).toContainText("v_readfirstlane_b32");

  mkdirSync(info.outputDir, { recursive: true });
  writeFileSync(info.outputPath("index.html"), embed);
  const host = await Site.serve(info.outputDir, "/", "localhost");
  await reader.page.goto(host.url);
  await expect(reader.pane("gfx1100")).toContainText("v_readfirstlane_b32");
  await reader.pane("gfx1010").getByLabel("CPU").selectOption("gfx1200");
  const frame = reader.page.frameLocator("iframe");
  await expect(frame.getByRole("region", { name: "gfx1200" })).toContainText("s_wait_kmcnt");
  await expect(frame.getByRole("region", { name: "gfx1100" })).toContainText("v_readfirstlane_b32");
  host.close();
});

test("an instruction that the CPU lacks leads to one that has it", async ({ app, page }) => {
  await app.paste("S_SET_VGPR_MSB 0, implicit-def $mode\nS_ENDPGM 0");
  await expect(app.messages).toContainText("it exists on gfx1250 and gfx1251");
  await app.button("Switch to gfx1250").click();
  await expect(page.getByLabel("CPU")).toHaveValue("gfx1250");
  await app.paste(example("high-vgprs"));
  await expect(app.pane("Assembly")).toContainText("s_set_vgpr_msb");
});
