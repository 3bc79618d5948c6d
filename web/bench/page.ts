// The browser's part of `cargo xtask bench`, which gives it the inputs and reads its figures.

import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import { compressedSizes } from "./download";
import { expect, irFunction, test } from "../tests/playground";

const KEYSTROKES = 200;
const RUNS = 20;
const EDITS = { MIR: "    S_NOP 0", IR: "  fence release" };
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

/** Runs in the page. Times a call to its own worker, with the copying both ways. */
async function timeCall(call: { method: string; argument: object }): Promise<{ time: number; text: string }> {
  const glue = document.querySelector<HTMLLinkElement>("link[href$='/glue.js']")?.href ?? "";
  const { callCompiler } = (await import(glue)) as typeof import("../glue/index");
  const start = performance.now();
  const answer = await callCompiler(call.method, call.argument);
  return { time: performance.now() - start, text: call.method === "llc" && typeof answer === "string" ? answer : "" };
}

/** Records the median of the runs, and the first. llc runs in turn with them, so that all meet the same load. */
async function race(page: Page, language: "MIR" | "IR"): Promise<void> {
  const [path, flags] = [given(`BENCH_${language}`), given(`BENCH_${language}_FLAGS`).split(" ")];
  const input = readFileSync(path, "utf8");
  const value = (flag: string) => flags.find((word) => word.startsWith(flag))?.slice(flag.length);
  const options = { pipeline: true, triple: value("-mtriple="), cpu: value("-mcpu="), mattr: value("-mattr=") };
  const times = new Map<string, number[]>();
  const note = (name: string, time: number) => times.set(name, [...(times.get(name) ?? []), time]);
  const measure = async (name: string, method: string, argument: object): Promise<string> => {
    const call = await page.evaluateHandle((call) => call, { method, argument });
    const { time, text } = await call.evaluate(timeCall);
    note(name, time);
    return text;
  };
  for (let run = 0; run < RUNS; run++) {
    const text = await measure("bare", "llc", [[`-x=${language.toLowerCase()}`, ...flags], input]);
    // Under a new name, nothing of the last run is of use.
    const fileName = `${String(run)}.${language === "IR" ? "ll" : "mir"}`;
    await measure("report", "run", { input, fileName, options });
    const edited = input.replace(language === "IR" ? /^ +ret void/m : /^ +S_ENDPGM/m, `${EDITS[language]}\n$&`);
    await measure("edit", "run", { input: edited, fileName, options });
    // The browser optimises hot code in the background, which must not slow llc.
    await page.waitForTimeout(run < RUNS / 4 ? 1000 : 200);
    const start = performance.now();
    const expected = execFileSync("llc-22", [...flags, "-o", "-", path], { encoding: "utf8" });
    note("bare-llc", performance.now() - start);
    expect(text).toBe(expected);
  }
  record(`${language}-bare-first`, times.get("bare")?.[0] ?? NaN);
  for (const [name, own] of times) record(`${language}-${name}`, percentile(own, 0.5));
}

if (process.env.BENCH_MIR) {
  test("the large module from MIR", async ({ app }) => {
    await race(app.page, "MIR");
  });

  test("the large module from IR", async ({ app }) => {
    await app.paste(irFunction);
    await expect(app.pane("Assembly")).toContainText("v_xor_b32", { timeout: 60_000 });
    await race(app.page, "IR");
  });
}

test("the download", () => {
  for (const [name, size] of compressedSizes()) record(name, size);
});
