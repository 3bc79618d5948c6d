// A site of another origin, for embeds.

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { FrameLocator, Locator, Page } from "@playwright/test";
import { test as base } from "./playground";
import { Site } from "./site";

export const test = base.extend<{ host: Site; write: (file: string, text: string) => void }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  host: async ({}, use, info) => {
    const host = await Site.serve(info.outputDir, "/", "localhost");
    await use(host);
    host.close();
  },
  // eslint-disable-next-line no-empty-pattern -- As above.
  write: async ({}, use, info) => {
    await use((file, text) => {
      mkdirSync(dirname(info.outputPath(file)), { recursive: true });
      writeFileSync(info.outputPath(file), text);
    });
  },
});

export const region = (within: Page | Locator | FrameLocator, name: string): Locator =>
  within.getByRole("region", { name, exact: true });
