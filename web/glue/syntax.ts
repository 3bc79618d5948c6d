// Highlighting in the editor and the panes.

import { HighlightStyle, StreamLanguage, syntaxHighlighting, type StringStream } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { Tag } from "@lezer/highlight";
import { kinds, rulesOf, type Rule } from "./tokens";
import type { Notation } from "./types";

const tokenTable = Object.fromEntries(kinds.map((kind) => [`mir_${kind}`, Tag.define()]));
const style = HighlightStyle.define(
  Object.entries(tokenTable).map(([name, tag]) => ({ tag, class: name.replace("mir_", "tok-") })),
);

function language(rules: Rule[]): Extension {
  const token = (stream: StringStream, state: { first: boolean }): string | null => {
    if (stream.sol()) state.first = true;
    if (stream.eatSpace()) return null;
    const rule = rules.find(([pattern, , first]) => (!first || state.first) && stream.match(pattern));
    state.first = false;
    if (!rule) stream.next();
    return rule?.[1] ? `mir_${rule[1]}` : null;
  };
  const languageData = { commentTokens: { line: ";" } };
  return [
    StreamLanguage.define({ startState: () => ({ first: true }), token, tokenTable, languageData }),
    syntaxHighlighting(style),
  ];
}

export const syntaxOf: Record<Notation, Extension> = {
  mir: language(rulesOf.mir),
  ir: language(rulesOf.ir),
  dag: language(rulesOf.dag),
  assembly: language(rulesOf.assembly),
};
