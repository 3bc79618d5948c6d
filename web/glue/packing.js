// The form in which wasm is downloaded. The bytes of its code are dealt into streams by what they mean, such as opcodes,
// locals and constants, which compress better apart than mixed. This is JavaScript since bundle.js runs it too.
//
// A packed file is the module with those streams in place of its code, and then their bounds as 32-bit numbers.

const [OPCODE, LOCAL, CONSTANT, LONG_CONSTANT, OFFSET, CALLEE, LABEL, ALIGNMENT] = [0, 1, 2, 3, 4, 5, 6, 7];
/** Each kind of byte has one, but for an alignment, which all but follows from its opcode and stays beside it. */
const STREAMS = 7;
const BOUNDS_BYTES = 4 * (STREAMS + 1);

/** The magic number and the version. */
const PREAMBLE_BYTES = 8;
const CODE_SECTION = 10;

/**
 * What the byte after `byte` is taken for. After a rare instruction or at a function's start this is wrong for a few bytes,
 * which costs a little compression and nothing else.
 * @type {(kind: number, byte: number) => number}
 */
function kindAfter(kind, byte) {
  if (kind === ALIGNMENT) return OFFSET;
  // The top bit says that a number goes on.
  if (kind !== OPCODE) return byte >= 0x80 ? kind : OPCODE;
  if (byte === 0x0c || byte === 0x0d) return LABEL; // br, br_if
  if (byte === 0x10) return CALLEE; // call
  if (byte >= 0x20 && byte <= 0x22) return LOCAL; // local.get, local.set, local.tee
  if (byte >= 0x28 && byte <= 0x3e) return ALIGNMENT; // loads and stores
  if (byte === 0x41) return CONSTANT; // i32.const
  return byte === 0x42 ? LONG_CONSTANT : OPCODE; // i64.const
}

/** @type {(kind: number) => number} */
const streamOf = (kind) => (kind === ALIGNMENT ? OPCODE : kind);

/** Where the contents of the code section start and end. @type {(module: Uint8Array) => [number, number]} */
function findCode(module) {
  for (let at = PREAMBLE_BYTES; at < module.length;) {
    const start = at + 2 + module.subarray(at + 1).findIndex((digit) => digit < 0x80);
    const end = start + module.subarray(at + 1, start).reduceRight((high, digit) => high * 0x80 + (digit & 0x7f), 0);
    if (module[at] === CODE_SECTION) return [start, end];
    at = end;
  }
  throw new Error("the module has no code");
}

/** @type {(module: Uint8Array) => Uint8Array} */
export function pack(module) {
  const [start, end] = findCode(module);
  /** @type {number[][]} */
  const streams = Array.from({ length: STREAMS }, () => []);
  let kind = OPCODE;
  for (const byte of module.subarray(start, end)) {
    streams[streamOf(kind)]?.push(byte);
    kind = kindAfter(kind, byte);
  }

  const packed = new Uint8Array(module.length + BOUNDS_BYTES);
  const bounds = new DataView(packed.buffer, module.length);
  packed.set(module);
  let at = start;
  for (const [number, stream] of [...streams, []].entries()) {
    bounds.setUint32(4 * number, at);
    packed.set(stream, at);
    at += stream.length;
  }
  return packed;
}

/** @type {(packed: Uint8Array) => Uint8Array<ArrayBuffer>} */
export function unpack(packed) {
  const module = new Uint8Array(packed.subarray(0, -BOUNDS_BYTES));
  const bounds = new DataView(packed.buffer, packed.byteOffset + module.length);
  const places = Int32Array.from({ length: STREAMS + 1 }, (_, number) => bounds.getUint32(4 * number));
  const [start = 0, end = 0] = [places[0], places[STREAMS]];
  if (start < 0 || end < start || end > module.length) throw new Error("the server sent another file");

  // With a table, the loop has no branch that the processor cannot foresee.
  const next = Uint8Array.from({ length: (ALIGNMENT + 1) << 8 }, (_, row) => kindAfter(row >> 8, row & 0xff));
  const streams = Uint8Array.from({ length: ALIGNMENT + 1 }, (_, kind) => streamOf(kind));
  for (let at = start, kind = OPCODE; at < end; at++) {
    const stream = streams[kind] ?? 0;
    const place = places[stream] ?? 0;
    const byte = packed[place] ?? 0;
    places[stream] = place + 1;
    module[at] = byte;
    kind = next[(kind << 8) | byte] ?? 0;
  }
  return module;
}
