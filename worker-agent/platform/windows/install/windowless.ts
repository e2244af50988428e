/** Offsets in the header of a 64-bit program, from its `PE` signature. */
const HEADER = { magic: 24, subsystem: 92, signature: 168 };
const FOR_64_BITS = 0x20b;
const WITHOUT_CONSOLE = 2;

/**
 * Makes of node.exe what pythonw.exe is to Python. Windows shows a console for any program whose header asks for one,
 * and Task Scheduler cannot hide it. The change would break the program's signature, so that is left off.
 */
export function windowless(program: Buffer): Buffer {
  const header = program.length >= 64 ? program.readUInt32LE(60) : 0;
  if (
    program.toString("latin1", header, header + 4) !== "PE\0\0" ||
    program.readUInt16LE(header + HEADER.magic) !== FOR_64_BITS
  )
    throw new Error("This Node is not a 64-bit Windows program");
  const copy = Buffer.from(program.subarray(0, program.readUInt32LE(header + HEADER.signature) || program.length));
  copy.writeUInt16LE(WITHOUT_CONSOLE, header + HEADER.subsystem);
  copy.writeBigUInt64LE(0n, header + HEADER.signature);
  return copy;
}
