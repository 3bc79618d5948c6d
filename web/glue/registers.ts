// Finds registers in a line of MIR or assembly, and tells which of them overlap.

const REGISTER =
  /%(?!(?:bb|stack|fixed-stack|ir|ir-block|subreg|const)\.)\w+|\$\w+|\b[vsa](?:\d+\b|\[\d+:\d+\])|\b(?:vcc|exec)(?:_lo|_hi)?\b|\bm0\b/g;

/** Assembly mnemonics whose first operand is read. */
const WRITES_NOTHING = /^\s*(\w+_(store|write)(?!lane)|s_(cmp|bitcmp|setpc|setreg|cbranch)|v_cmpx|exp)/;

export interface Mention {
  from: number;
  to: number;
  /** The 32-bit registers that it covers, by their assembly names, or the virtual register itself. */
  units: string[];
  isDef: boolean;
}

function unitsOf(name: string): string[] {
  if (name.startsWith("%")) return [name];
  const span = /^([vsa])\[(\d+):(\d+)\]/.exec(name);
  if (span) {
    const [first, last] = [Number(span[2]), Number(span[3])];
    return Array.from({ length: Math.min(last - first + 1, 32) }, (_, at) => `${span[1] ?? ""}${String(first + at)}`);
  }
  const parts = [...name.matchAll(/([vsa])gpr(\d+)/g)].map((part) => `${part[1] ?? ""}${part[2] ?? ""}`);
  const bare = name.replace("$", "");
  if (parts.length > 0) return parts;
  return bare === "vcc" || bare === "exec" ? [`${bare}_lo`, `${bare}_hi`] : [bare];
}

export function mentions(text: string): Mention[] {
  const code = text.split(/[;#]/, 1)[0] ?? "";
  const equals = code.indexOf(" = ");
  const mnemonicEnd = WRITES_NOTHING.test(code) ? undefined : /^\s*[a-z]\w+ /.exec(code)?.[0].length;
  return [...code.matchAll(REGISTER)].map(({ 0: name, index: from }) => ({
    from,
    to: from + name.length,
    units: unitsOf(name),
    isDef: /^[%$]/.test(name)
      ? from < equals || /implicit-def ([a-z-]+ )*$/.test(code.slice(Math.max(0, from - 48), from))
      : from === mnemonicEnd,
  }));
}
