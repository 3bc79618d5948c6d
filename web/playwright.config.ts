import { defineConfig } from "@playwright/test";
import { findProgram } from "./tests/programs";

const executablePath =
  process.env.CHROMIUM ?? findProgram("chromium", "chromium-browser", "google-chrome", "google-chrome-stable");

export default defineConfig({
  testDir: "tests",
  forbidOnly: Boolean(process.env.CI),
  workers: 1,
  reporter: "list",
  // Generous, for unoptimised builds on busy machines. No test waits them out.
  timeout: 180_000,
  expect: { timeout: 30_000 },
  use: {
    viewport: { width: 1440, height: 900 },
    permissions: ["clipboard-read", "clipboard-write"],
    launchOptions: { executablePath, args: ["--disable-gpu"] },
  },
});
