// The browser's part of `cargo xtask bench`, which gives it the inputs and reads its figures.

import { appendFileSync, readFileSync } from "node:fs";
import { compressedSizes } from "../tests/download";
import { expect, test } from "../tests/playground";

const KEYSTROKES = 200;
const RUNS = 20;
const PANES = ["Before", "After", "Assembly"];

function given(name: string): string {
  const value = process.env[name];
  if (value === undefined) throw new Error(`${name} is not set: use \`cargo xtask bench\``);
  return value;
}

function record(name: string, figure: number): void {
  appendFileSync(given("BENCH_FIGURES"), `${name} ${String(figure)}\n`);
}

function percentile(times: number[], share: number): number {
  return times.toSorted((a, b) => a - b)[Math.ceil(times.length * share) - 1] ?? NaN;
}

/** Runs in the page. Gives the time from the next key to the end of the frame in which every pane shows `wanted`. */
function nextRedraw({ panes, wanted }: { panes: string[]; wanted: string }): { time: Promise<number> } {
  let pressed = NaN;
  document.addEventListener("keydown", (event) => (pressed = event.timeStamp), { once: true, capture: true });
  const shows = (pane: string): boolean | undefined =>
    document.querySelector(`[aria-label=${pane}]`)?.textContent.toLowerCase().includes(wanted);
  const time = new Promise<number>((resolve) => {
    const observer = new MutationObserver(() => {
      if (!panes.every(shows)) return;
      observer.disconnect();
      // A task that a frame's callback queues runs once that frame is painted.
      requestAnimationFrame(() =>
        setTimeout(() => {
          resolve(performance.now() - pressed);
        }),
      );
    });
    observer.observe(document.body, { subtree: true, childList: true, characterData: true });
  });
  return { time };
}

test("a keystroke", async ({ app, page }) => {
  const small = readFileSync(given("BENCH_SMALL"), "utf8");
  const edited = small.replace(/^( +)[%$].* = /m, "$1S_NOP 0\n$&");
  await app.paste(edited);
  await page.keyboard.press("ControlOrMeta+Home");
  await page.keyboard.press("ControlOrMeta+f");
  await page.keyboard.type("S_NOP 0");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
  await page.keyboard.press("End");
  const times: number[] = [];
  while (times.length < KEYSTROKES) {
    const digit = String((times.length % 7) + 1);
    await page.keyboard.press("Shift+ArrowLeft");
    await page.waitForTimeout(100);
    const redraw = await page.evaluateHandle(nextRedraw, { panes: PANES, wanted: `s_nop ${digit}` });
    await page.keyboard.press(digit);
    times.push(await redraw.evaluate(({ time }) => time));
  }
  record("keystroke-median", percentile(times, 0.5));
  record("keystroke-95", percentile(times, 0.95));
});

/** Runs in the page. Times calls to its own worker, with the copying of text both ways. */
async function timeCalls({ method, argument, runs }: { method: string; argument: object; runs: number }) {
  const glue = document.querySelector<HTMLLinkElement>("link[href$='/glue.js']")?.href ?? "";
  const { callCompiler } = (await import(glue)) as typeof import("../glue/index");
  const times: number[] = [];
  let answer: unknown;
  while (times.length < runs) {
    const start = performance.now();
    answer = await callCompiler(method, argument);
    times.push(performance.now() - start);
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
  return { times, text: typeof answer === "string" ? answer : "" };
}

if (process.env.BENCH_LARGE) {
  test("the large module", async ({ app }) => {
    const input = readFileSync(given("BENCH_LARGE"), "utf8");
    const command = [given("BENCH_LARGE_FLAGS").split(" "), input];
    const { times, text } = await app.page.evaluate(timeCalls, { method: "llc", argument: command, runs: RUNS });
    expect(text).toBe(readFileSync(given("BENCH_LARGE_OUTPUT"), "utf8"));
    record("large-first", times[0] ?? NaN);
    record("large-median", percentile(times, 0.5));
    record("large-least", Math.min(...times));

    const request = { input, options: { pipeline: true } };
    const whole = await app.page.evaluate(timeCalls, { method: "run", argument: request, runs: RUNS });
    record("report-least", Math.min(...whole.times));
  });
}

test("the download", () => {
  const sizes = compressedSizes();
  const sum = (test: (name: string) => boolean): number =>
    [...sizes].reduce((total, [name, size]) => total + (test(name) ? size : 0), 0);
  record(
    "download",
    sum(() => true),
  );
  record(
    "compiler",
    sum((name) => name.includes("mirscope-worker")),
  );
});
