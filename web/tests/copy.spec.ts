// Copy link and Copy as Markdown: their limits, their timing, and the commands that a comment holds.

import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { ballast, example, expect, test } from "./playground";
import { optionalProgram } from "./programs";

const commute = example("commute");
const INPUTS = {
  "plain MIR": commute,
  "a mail": `A fix\n\n@@ -0,0 +1,9 @@\n${commute.replaceAll(/^/gm, "+")}\n----------------\nDone`,
  "bare instructions": "$vgpr0 = V_MOV_B32_e32 41, implicit $exec\nS_ENDPGM 0",
  "a repaired live-in": commute.replace("liveins: $vgpr0, $vgpr1", "liveins: $vgpr0"),
  "a supplied stack pointer": example("stack-slots").replace(/machineFunctionInfo:\n( {2}.*\n)*/, ""),
  "no last newline": commute.slice(0, commute.indexOf("\n...") + 4),
  "text that means something to a shell": `# $(false) 'a' \`\`\`\` \\\n${commute}`,
};

for (const [kind, input] of Object.entries(INPUTS)) {
  test(`a comment's commands print the panes in an empty folder, for ${kind}`, async ({ app }, info) => {
    const llc = optionalProgram("llc-22");
    await app.paste(input);
    const script = /^(`{3,})sh\n([^]*?)^\1$/m.exec(await app.copy("Copy as Markdown"))?.[2] ?? "false";
    mkdirSync(info.outputDir, { recursive: true });
    const printed = execFileSync("bash", ["-e", "-o", "pipefail", "-c", `llc() { ${llc} "$@"; }\n${script}`], {
      cwd: info.outputDir,
      encoding: "utf8",
    });
    expect(printed).toBe((await app.copy("Copy after")) + (await app.copy("Copy assembly")));
  });
}

test("what is too long for a review comment is said, and left out of the Markdown", async ({ app }) => {
  await app.openFile(`# Long\n${ballast(40_000)}${commute}`);
  await app.copy("Copy link");
  await expect(app.messages).not.toContainText("review comment");
  let comment = await app.copy("Copy as Markdown");
  expect(comment.length).toBeLessThanOrEqual(65_536);
  expect(comment).toMatch(/#1\.[^]*```diff[^]*The llc commands are left out/);
  expect(comment).not.toContain("```sh");
  await expect(app.messages).toContainText("The llc commands are left out");

  await app.openFile(`# Longer\n${ballast(70_000)}${commute}`);
  const link = await app.copy("Copy link");
  await expect(app.messages).toContainText(`${String(link.length)} characters, too many for a review comment`);
  comment = await app.copy("Copy as Markdown");
  expect(comment).toMatch(/^machine-cse on gfx1010[^]*```diff[^]*The link is left out/);
  expect(comment.length).toBeLessThanOrEqual(65_536);
});

test("every Copy button turns to the clipboard during its click", async ({ app, page }) => {
  await page.evaluate(() => {
    // As in Safari, the permission ends with the click.
    for (const name of ["write", "writeText"] as const) {
      const allowed = navigator.clipboard[name].bind(navigator.clipboard) as (data: unknown) => Promise<void>;
      navigator.clipboard[name] = (data: unknown) =>
        // eslint-disable-next-line @typescript-eslint/no-deprecated -- Nothing else tells which event is under way.
        data === "" || window.event?.type === "click" ? allowed(data) : Promise.reject(new Error("too late"));
    }
    Object.assign(document, { execCommand: () => false });
    // The compiler gets no call until the test lets it.
    const post = Reflect.get(Worker.prototype, "postMessage") as (this: Worker, message: unknown) => void;
    const released = new Promise((resolve) => {
      addEventListener("release", resolve);
    });
    Worker.prototype.postMessage = function (this: Worker, message: unknown) {
      void released.then(() => {
        post.call(this, message);
      });
    };
  });
  await page.getByLabel("CPU").selectOption("gfx1200");
  expect(await app.copy("Copy link")).toBe(page.url());
  await app.button("Copy as Markdown").click();
  await expect(page.locator(".status.busy")).toHaveCount(1);

  await page.evaluate(() => dispatchEvent(new Event("release")));
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toContain("on gfx1200, in mirscope");
  expect(await app.copy("Copy embed")).toContain("gfx1200 at -O0");
});
