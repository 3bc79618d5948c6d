// The page as the tests use it. Every test also fails on a script error, a CSP report or a request to another origin.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { repository } from "./programs";
import { Site } from "./site";

export const dist = join(repository, "dist");
export const exampleFile = (file: string): string => readFileSync(join(repository, "public/examples", file), "utf8");
export const example = (name: string): string => exampleFile(`${name}.mir`);

/** Comment lines that a link cannot pack into fewer than about `characters`. */
export function ballast(characters: number): string {
  const line = (at: number) => `# ${createHash("sha512").update(String(at)).digest("base64")}\n`;
  return Array.from({ length: Math.ceil(characters / 86) }, (_, at) => line(at)).join("");
}

/** A test whose three changes, to the moves of 1000, 2000 and 3000, each lie below 150 lines that stay. */
export const buriedChanges = [
  "# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -run-pass=si-shrink-instructions -o - %s\n",
  ...[1, 2, 3].map((at) => `${"S_NOP 0\n".repeat(150)}$sgpr4 = S_MOV_B32 ${String(at * 1000)}\n`),
  "S_ENDPGM 0\n",
].join("");

export class Playground {
  constructor(readonly page: Page) {}

  get editor(): Locator {
    return this.page.getByLabel("MIR input");
  }

  get messages(): Locator {
    return this.page.getByRole("list", { name: "Messages" });
  }

  pane(name: string): Locator {
    return this.page.getByRole("region", { name, exact: true });
  }

  line(pane: string, text: string): Locator {
    return (pane === "editor" ? this.editor : this.pane(pane)).locator(".cm-line", { hasText: text });
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  pass(name: string): Locator {
    return this.page.getByRole("checkbox", { name, exact: true });
  }

  async open(url: string): Promise<void> {
    await this.page.goto(url);
    await expect(this.pass("machine-cse")).toBeAttached();
    await this.settled();
  }

  async settled(): Promise<void> {
    await expect(this.page.locator(".status.busy")).toHaveCount(0);
  }

  async paste(text: string): Promise<void> {
    await this.page.evaluate((text) => navigator.clipboard.writeText(text), text);
    await this.editor.focus();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.page.keyboard.press("ControlOrMeta+v");
    await this.settled();
  }

  async openFile(text: string): Promise<void> {
    const file = { name: "file.mir", mimeType: "text/plain", buffer: Buffer.from(text) };
    await this.page.locator("input[type=file]").setInputFiles(file);
    await expect(this.editor).toContainText(text.slice(0, text.indexOf("\n")));
    await this.settled();
  }

  /** Clicks a line's number in the editor. */
  async selectLine(number: number): Promise<void> {
    await this.page.locator(".editor .cm-lineNumbers").getByText(String(number), { exact: true }).click();
  }

  async pickCpu(cpu: string): Promise<void> {
    await this.page.getByLabel("CPU").selectOption(cpu);
    await this.settled();
  }

  /** Presses a Copy button and gives what it copied. */
  async copy(name: string): Promise<string> {
    const clipboard = () => this.page.evaluate(() => navigator.clipboard.readText());
    await this.page.evaluate(() => navigator.clipboard.writeText(""));
    await this.button(name).click();
    await expect.poll(clipboard).not.toBe("");
    return clipboard();
  }

  /** All of the editor's text, of which only a part is in the document. */
  async input(): Promise<string> {
    await this.editor.focus();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.page.keyboard.press("ControlOrMeta+c");
    await this.page.keyboard.press("ControlOrMeta+Home");
    return this.page.evaluate(() => navigator.clipboard.readText());
  }
}

export const test = base.extend<{ site: Site; app: Playground }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  site: async ({}, use) => {
    const site = await Site.serve(dist, "/any/sub-path/");
    await use(site);
    site.close();
  },
  app: async ({ page, site }, use) => {
    const problems: string[] = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => {
      if (/Content Security Policy|panicked/.test(message.text())) problems.push(message.text());
    });
    page.on("request", (request) => {
      if (!request.url().startsWith(site.url)) problems.push(`request for ${request.url()}`);
    });
    const app = new Playground(page);
    await app.open(site.url);
    await use(app);
    expect(problems).toEqual([]);
  },
});

export { expect };
