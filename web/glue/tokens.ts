// The words of MIR, with its YAML and check lines, and of IR, DAGs and assembly, as highlighting tells them apart.

import type { Notation } from "./types";

export const kinds = [
  "remark",
  "check",
  "key",
  "block",
  "virtual",
  "physical",
  "class",
  "opcode",
  "flag",
  "literal",
] as const;
type Kind = (typeof kinds)[number];
/** The first rule that matches wins. A rule marked `first` applies only to a line's first word. */
export type Rule = [pattern: RegExp, kind: Kind | null, first?: "first"];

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

const irOpcodes = `ret br switch indirectbr invoke callbr resume unreachable fneg f?(add|sub|mul) [usf](div|rem) shl [la]shr
  and or xor (extract|insert)(element|value) shufflevector alloca load store fence cmpxchg atomicrmw getelementptr
  (fp)?trunc (z|s|fp)ext fpto[us]i [us]itofp ptrto(int|addr) inttoptr bitcast addrspacecast [if]cmp phi select freeze
  call va_arg landingpad`.split(/\s+/);

const irRules: Rule[] = [
  [/^;+\s*[A-Z][\w-]*[A-Z\d](\{\w+\})?:.*/, "check"],
  [/^;.*/, "remark"],
  [/^([\w.$-]+|"[^"]*"):(?=\s|$)/, "block", "first"],
  [/^@([\w.$-]+|"[^"]*")/, "block"],
  [/^%([\w.$-]+|"[^"]*")/, "virtual"],
  [/^[!#][\w.-]+/, "flag"],
  [/^(i\d+|ptr|void|half|bfloat|float|double|fp128|label|metadata|token|addrspace)\b/, "class"],
  [new RegExp(`^(${irOpcodes.join("|")}|define|declare|attributes)(?![\\w.-])`), "opcode"],
  [/^(-?(0x[HRKLM]?[\da-fA-F]+|\d+(\.\d+)?(e[+-]?\d+)?)\b|c?"[^"]*")/, "literal"],
  [/^(true|false|null|undef|poison|zeroinitializer)\b/, "literal"],
  [/^[\w.-]+/, null],
];

const dagRules: Rule[] = [
  [/^; @.*/, "block", "first"],
  [/^;.*/, "remark"],
  [/^bb\.\d.*/, "block", "first"],
  [/^(t\d+(:\d+)?\b|%\d+)/, "virtual"],
  [/^\$\w+/, "physical"],
  [/^= [\w.:]+/, "opcode"],
  [/^((v\d+)?(i|b?f)\d+|ch|glue)\b/, "class"],
  [/^-?\d+(\.\d+)?(e[+-]?\d+)?\b/, "literal"],
  [/^[\w.]+/, null],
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

export const rulesOf: Record<Notation, Rule[]> = { mir: mirRules, ir: irRules, dag: dagRules, assembly: assemblyRules };

/** Cuts one line into words, for text that no editor holds. */
export function* tokens(line: string, rules: Rule[]): Generator<[text: string, kind: Kind | null]> {
  let isFirst = true;
  for (let rest = line; rest;) {
    const space = /^\s+/.exec(rest);
    const rule = space ? undefined : rules.find(([pattern, , first]) => (!first || isFirst) && pattern.test(rest));
    const text = (space ?? rule?.[0].exec(rest))?.[0] ?? rest.charAt(0);
    yield [text, rule?.[1] ?? null];
    isFirst &&= Boolean(space);
    rest = rest.slice(text.length);
  }
}
