// Highlighting for MIR, with its YAML, IR and check lines, and for assembly.

import { HighlightStyle, StreamLanguage, syntaxHighlighting, type StringStream } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { Tag } from "@lezer/highlight";

const kinds = ["remark", "check", "key", "block", "virtual", "physical", "class", "opcode", "flag", "literal"] as const;
type Kind = (typeof kinds)[number];
/** The first rule that matches wins. A rule marked `first` applies only to a line's first word. */
type Rule = [pattern: RegExp, kind: Kind | null, first?: "first"];

const tokenTable = Object.fromEntries(kinds.map((kind) => [`mir_${kind}`, Tag.define()]));
const style = HighlightStyle.define(
  Object.entries(tokenTable).map(([name, tag]) => ({ tag, class: name.replace("mir_", "tok-") })),
);

const mirRules: Rule[] = [
  [/^[#;]+\s*[A-Z][\w-]*(\{\w+\})?:.*/, "check"],
  [/^#.*/, "remark", "first"],
  [/^(;.*|\/\*.*?\*\/)/, "remark"],
  [/^(---|\.\.\.)/, "flag", "first"],
  [/^%?bb\.\d[\w.-]*/, "block"],
  [/^[a-zA-Z][\w-]*:(?=\s|$)/, "key"],
  [/^(%(stack|fixed-stack|ir|ir-block|const|jump-table)\.[\w.-]+|@[\w.$-]+)/, "block"],
  [/^%subreg\.\w+/, "class"],
  [/^%\w+/, "virtual"],
  [/^\$\w+/, "physical"],
  [/^(:[a-z_]\w*|\.(sub|lo16|hi16)\w*)/, "class"],
  [/^[A-Z]([A-Z0-9]*_\w+|[A-Z0-9]+)\b/, "opcode"],
  [/^(implicit(-def)?|killed|dead|undef|renamable|early-clobber|internal|nofpexcept|frame-\w+|tied-def)\b/, "flag"],
  [/^(-?(0x[\da-fA-F]+|\d+(\.\d+)?(e[+-]?\d+)?)\b|"[^"]*"|true\b|false\b)/, "literal"],
  [/^[\w-]+/, null],
];

const assemblyRules: Rule[] = [
  [/^(;|\/\/).*/, "remark"],
  [/^([\w.$]+:(?=\s|$)|\.LBB\w+)/, "block"],
  [/^\.[\w.]+/, "flag", "first"],
  [/^[a-z]\w*/, "opcode", "first"],
  [/^v_dual_\w+/, "opcode"],
  [/^([vsa](\d+(\.[lh])?\b|\[\d+:\d+\])|(vcc|exec|flat_scratch)(_lo|_hi)?\b|(m0|scc|null)\b)/, "physical"],
  [/^(-?(0x[\da-fA-F]+|\d+(\.\d+)?)\b|"[^"]*")/, "literal"],
  [/^\w+/, null],
];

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

export const mir = language(mirRules);
export const assembly = language(assemblyRules);
