// Hover and completion, answered by the compiler from the target's facts.

import { autocompletion, type CompletionContext, type CompletionResult } from "@codemirror/autocomplete";
import type { Extension, Line } from "@codemirror/state";
import { hoverTooltip, type Tooltip } from "@codemirror/view";
import { callCompiler } from "./compiler";
import { columnOf, offsetOf } from "./dom";
import { element } from "./element";
import type { Completions, Explanation } from "./types";

/** Help is an extra: if the compiler is down, the next run says so. */
async function ask<Answer>(method: string, line: Line, offset: number, cpu: string): Promise<Answer | undefined> {
  const cursor = { line: line.text, column: columnOf(line, offset), cpu };
  const json = await callCompiler(method, cursor).catch(() => undefined);
  return typeof json === "string" ? ((JSON.parse(json) as Answer | null) ?? undefined) : undefined;
}

function card({ title, rows }: Explanation): HTMLElement {
  const entries = rows.flatMap(([label, value]) => [element("dt", "", label), element("dd", "", value)]);
  return element("div", "explanation", element("strong", "", title), element("dl", "", ...entries));
}

export function hover(cpu: () => string): Extension {
  return hoverTooltip(
    async (view, offset, side): Promise<Tooltip | null> => {
      const line = view.state.doc.lineAt(offset);
      const found = await ask<Explanation>("explain", line, Math.max(line.from, offset - (side < 0 ? 1 : 0)), cpu());
      if (!found) return null;
      const create = () => ({ dom: card(found) });
      return { pos: offsetOf(line, found.column), end: offsetOf(line, found.endColumn), create };
    },
    { hideOnChange: true, hoverTime: 450 },
  );
}

export function completion(cpu: () => string): Extension {
  const source = async (context: CompletionContext): Promise<CompletionResult | null> => {
    if (!context.explicit && !context.matchBefore(/(\b[A-Z]\w+|[$:][a-z]\w*)$/)) return null;
    const line = context.state.doc.lineAt(context.pos);
    const found = await ask<Completions>("complete", line, context.pos, cpu());
    if (!found) return null;
    const options = found.words.map(([label, detail]) => ({ label, detail }));
    return { from: offsetOf(line, found.column), options, filter: false };
  };
  return autocompletion({ override: [source], icons: false });
}
