// MAT-files of level 5, little-endian, as far as it takes to write plain values and to move others' arrays about unread.

import { invalid, type MatlabScalar } from "@/lib/model";
import type { MatlabValue } from "./notation";

const TYPES = {
  int8: 1,
  uint8: 2,
  uint16: 4,
  int32: 5,
  uint32: 6,
  double: 9,
  matrix: 14,
  compressed: 15,
  utf8: 16,
  utf16: 17,
};
const CLASSES = { cell: 1, struct: 2, char: 4, double: 6, uint8: 9 };
const FLAGS = { logical: 0x200, complex: 0x800 };
const HEADER_BYTES = 128;
const FIELD_NAME_BYTES = 64;

const bytesOf = ({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array =>
  new Uint8Array(buffer, byteOffset, byteLength);
const viewOf = ({ buffer, byteOffset, byteLength }: Uint8Array): DataView =>
  new DataView(buffer, byteOffset, byteLength);
const padded = (length: number): number => Math.ceil(length / 8) * 8;

export function joinBytes(parts: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

function element(type: number, data: Uint8Array): Uint8Array {
  return joinBytes([
    bytesOf(Uint32Array.of(type, data.length)),
    data,
    new Uint8Array(padded(data.length) - data.length),
  ]);
}

/** An array's tag and description. `moreBytes` of its contents follow. */
function startOfArray(
  flags: number,
  size: number[],
  name: string,
  moreBytes: number,
  extra: Uint8Array[] = [],
): Uint8Array {
  const parts = [
    element(TYPES.uint32, bytesOf(Uint32Array.of(flags, 0))),
    element(TYPES.int32, bytesOf(Int32Array.from(size))),
    element(TYPES.int8, new TextEncoder().encode(name)),
    ...extra,
  ];
  const head = joinBytes(parts);
  return joinBytes([bytesOf(Uint32Array.of(TYPES.matrix, head.length + moreBytes)), head]);
}

const array = (flags: number, size: number[], name: string, content: Uint8Array): Uint8Array =>
  joinBytes([startOfArray(flags, size, name, content.length), content]);

/** Without a name, it is a member of a cell array or a structure. */
export function matValue(value: MatlabValue, name = ""): Uint8Array {
  if (typeof value === "boolean")
    return array(CLASSES.uint8 | FLAGS.logical, [1, 1], name, element(TYPES.uint8, Uint8Array.of(Number(value))));
  if (typeof value === "string") {
    const units = Uint16Array.from({ length: value.length }, (_, at) => value.charCodeAt(at));
    return array(CLASSES.char, [Math.min(value.length, 1), value.length], name, element(TYPES.utf16, bytesOf(units)));
  }
  const numbers = Float64Array.from([value].flat());
  return array(
    CLASSES.double,
    [Math.min(numbers.length, 1), numbers.length],
    name,
    element(TYPES.double, bytesOf(numbers)),
  );
}

export const matCell = (members: Uint8Array[], name = ""): Uint8Array =>
  array(CLASSES.cell, [1, members.length], name, joinBytes(members));

/** The start of a column of structures. Each one's members follow, in the order of the fields, and take `memberBytes` in all. */
export function startOfStructs(name: string, length: number, fields: string[], memberBytes: number): Uint8Array {
  const names = new Uint8Array(FIELD_NAME_BYTES * fields.length);
  fields.forEach((field, position) => names.set(new TextEncoder().encode(field), FIELD_NAME_BYTES * position));
  // This one element must be in the short form.
  const width = bytesOf(Uint32Array.of((4 << 16) | TYPES.int32, FIELD_NAME_BYTES));
  return startOfArray(CLASSES.struct, [length, 1], name, memberBytes, [width, element(TYPES.int8, names)]);
}

export function matHeader(): Uint8Array {
  const header = new Uint8Array(HEADER_BYTES);
  header.set(new TextEncoder().encode("MATLAB 5.0 MAT-file, written by Gleaner".padEnd(116)));
  header.set([0, 1, 0x49, 0x4d], 124);
  return header;
}

interface Element {
  type: number;
  data: Uint8Array;
  /** With its tag. */
  whole: Uint8Array;
}

function* elementsIn(bytes: Uint8Array): Generator<Element> {
  const view = viewOf(bytes);
  for (let at = 0; at + 8 <= bytes.length;) {
    const first = view.getUint32(at, true);
    const [type, length, start] =
      first >>> 16 ? [first & 0xffff, first >>> 16, at + 4] : [first, view.getUint32(at + 4, true), at + 8];
    if (start + length > bytes.length) throw invalid("The MAT-file is cut short.");
    const end = type === TYPES.compressed ? start + length : at + padded(start + length - at);
    yield { type, data: bytes.subarray(start, start + length), whole: bytes.subarray(at, end) };
    at = end;
  }
}

/** The first variable of a file, which may still be compressed. */
export function firstVariableIn(file: Uint8Array): { bytes: Uint8Array; isCompressed: boolean } {
  const [first] = file[126] === 0x49 ? elementsIn(file.subarray(HEADER_BYTES)) : [];
  if (!first) throw invalid("It is not a MAT-file of level 5.");
  return first.type === TYPES.compressed
    ? { bytes: first.data, isCompressed: true }
    : { bytes: first.whole, isCompressed: false };
}

function partsOf(bytes: Uint8Array): { kind: number; flags: number; size: number[]; contents: Element[] } {
  const [flagsPart, sizePart, , ...contents] = elementsIn(bytes.subarray(8));
  const flags = flagsPart && flagsPart.data.length >= 4 ? viewOf(flagsPart.data).getUint32(0, true) : 0;
  const size = sizePart
    ? Array.from({ length: sizePart.data.length >> 2 }, (_, at) => viewOf(sizePart.data).getInt32(4 * at, true))
    : [0];
  return { kind: flags & 0xff, flags, size, contents };
}

export function membersOf(cell: Uint8Array): Uint8Array[] {
  const { kind, contents } = partsOf(cell);
  return kind === CLASSES.cell ? contents.map(({ whole }) => whole) : [];
}

/** Of a single structure. */
export function fieldsIn(bytes: Uint8Array): [name: string, value: Uint8Array][] {
  const {
    kind,
    size,
    contents: [width, names, ...members],
  } = partsOf(bytes);
  if (kind !== CLASSES.struct || size.some((length) => length !== 1) || !width || !names || width.data.length < 4)
    return [];
  const step = viewOf(width.data).getInt32(0, true);
  return members.map(({ whole }, at) => [
    new TextDecoder().decode(names.data.subarray(at * step, (at + 1) * step)).replace(/\0[^]*/, ""),
    whole,
  ]);
}

const READERS: Record<number, { bytes: number; read: (view: DataView) => number | bigint } | undefined> = {
  1: { bytes: 1, read: (view) => view.getInt8(0) },
  2: { bytes: 1, read: (view) => view.getUint8(0) },
  3: { bytes: 2, read: (view) => view.getInt16(0, true) },
  4: { bytes: 2, read: (view) => view.getUint16(0, true) },
  5: { bytes: 4, read: (view) => view.getInt32(0, true) },
  6: { bytes: 4, read: (view) => view.getUint32(0, true) },
  7: { bytes: 4, read: (view) => view.getFloat32(0, true) },
  9: { bytes: 8, read: (view) => view.getFloat64(0, true) },
  12: { bytes: 8, read: (view) => view.getBigInt64(0, true) },
  13: { bytes: 8, read: (view) => view.getBigUint64(0, true) },
};

/** A single real number, a logical or a row of text. A whole number that a double cannot hold is given as its digits. */
export function scalarIn(bytes: Uint8Array): MatlabScalar | undefined {
  const {
    kind,
    flags,
    size,
    contents: [content],
  } = partsOf(bytes);
  if (!content || (size[0] ?? 0) > 1) return undefined;
  if (kind === CLASSES.char)
    return new TextDecoder(content.type === TYPES.utf16 || content.type === TYPES.uint16 ? "utf-16le" : "utf-8").decode(
      content.data,
    );
  if (kind < CLASSES.double || flags & FLAGS.complex || size.some((length) => length !== 1)) return undefined;
  const reader = READERS[content.type];
  if (!reader || content.data.length < reader.bytes) return undefined;
  const value = reader.read(viewOf(content.data));
  if (flags & FLAGS.logical) return value !== 0;
  return typeof value === "bigint" ? (Number.isSafeInteger(Number(value)) ? Number(value) : String(value)) : value;
}
