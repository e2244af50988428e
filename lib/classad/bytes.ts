// HTCondor's strings are UTF-8 bytes: sizes, offsets, order and patterns count bytes, and only ASCII has letter case.

export const isAscii = (text: string): boolean => !/[^\0-\x7f]/.test(text);

/** One character for each UTF-8 byte. */
export function toBytes(text: string): string {
  if (isAscii(text)) return text;
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
}

export function fromBytes(bytes: string): string {
  if (isAscii(bytes)) return bytes;
  const codes = Uint8Array.from(bytes, (character) => character.charCodeAt(0));
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(codes);
}

export function lowerAscii(text: string): string {
  return isAscii(text) ? text.toLowerCase() : text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

export function upperAscii(text: string): string {
  return text.replace(/[a-z]+/g, (letters) => letters.toUpperCase());
}

export function compareBytes(left: string, right: string): -1 | 0 | 1 {
  if (left === right) return 0;
  return toBytes(left) < toBytes(right) ? -1 : 1;
}

export function compareIgnoringCase(left: string, right: string): -1 | 0 | 1 {
  return compareBytes(lowerAscii(left), lowerAscii(right));
}

export function equalsIgnoringCase(left: string, right: string): boolean {
  if (left === right) return true;
  if (left.length !== right.length) return false;
  for (let at = 0; at < left.length; at++)
    if (lowerCode(left.charCodeAt(at)) !== lowerCode(right.charCodeAt(at))) return false;
  return true;
}

const lowerCode = (code: number): number => (code >= 65 && code <= 90 ? code + 32 : code);
