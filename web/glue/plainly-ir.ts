/** A guess that saves a download. Where it says no, the compiler decides. */
export function isPlainlyIr(text: string): boolean {
  return /^define /m.test(text) && !/^(---|body: +\||# Machine code|[ \t]*bb\.\d)/m.test(text);
}
