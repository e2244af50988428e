// Functions and structures are declared at the top of the files that use them, and bound at their first call, so that
// importing those files costs nothing on other systems.

import { promisify } from "node:util";
import type { IKoffiLib, KoffiFunction } from "koffi";
import { koffi } from "./koffi";

/** Handles, and pointers that are only passed on, are declared as `intptr`. */
export type Handle = number;
/** Where a function leaves a result. */
export type Out<Value = number> = [Value];

type Call = (...args: unknown[]) => number;

export class Win32Error extends Error {
  constructor(
    call: string,
    readonly number = lastError(),
  ) {
    super(`${call} failed: ${explanationOf(number)}`);
  }
}

const undeclared: [name: string, members: Record<string, string>][] = [];

export function struct(name: string, members: Record<string, string>): { size(): number } {
  undeclared.push([name, members]);
  return { size: () => declared().sizeof(name) };
}

function declared(): ReturnType<typeof koffi> {
  for (const [name, members] of undeclared.splice(0)) koffi().struct(name, members);
  return koffi();
}

export class Library {
  private loaded: IKoffiLib | undefined;

  constructor(private readonly file: string) {}

  /** Gives whatever the function gives. */
  plain(prototype: string): Call {
    let bound: KoffiFunction | undefined;
    return (...args) => (bound ??= this.bind(prototype))(...args) as number;
  }

  /** For a function that gives zero when it fails. */
  checked(prototype: string): Call {
    const call = this.plain(prototype);
    return (...args) => {
      const result = call(...args);
      if (!result) throw new Win32Error(nameIn(prototype));
      return result;
    };
  }

  /** For a function that gives the number of its error. Those in `harmless` count as success. */
  withStatus(prototype: string, ...harmless: number[]): Call {
    const call = this.plain(prototype);
    return (...args) => {
      const status = call(...args);
      if (status !== 0 && !harmless.includes(status)) throw new Win32Error(nameIn(prototype), status);
      return status;
    };
  }

  /** Runs it on another thread. */
  inBackground(prototype: string): (...args: unknown[]) => Promise<number> {
    return (...args) => (promisify(this.bind(prototype).async) as (...args: unknown[]) => Promise<number>)(...args);
  }

  private bind(prototype: string): KoffiFunction {
    const ffi = declared();
    return (this.loaded ??= ffi.load(this.file)).func(prototype);
  }
}

const nameIn = (prototype: string): string => /(\w+?)W?\(/.exec(prototype)?.[1] ?? prototype;

export const kernel32 = new Library("kernel32.dll");
export const advapi32 = new Library("advapi32.dll");
export const user32 = new Library("user32.dll");

export const lastError = kernel32.plain("uint32 GetLastError()");
export const closeHandle = kernel32.plain("int CloseHandle(intptr)");
export const localFree = kernel32.plain("intptr LocalFree(intptr)");
const formatMessage = kernel32.plain("uint32 FormatMessageW(uint32, void*, uint32, uint32, void*, uint32, void*)");

const FROM_SYSTEM_WITHOUT_INSERTS = 0x1200;

export function explanationOf(error: number): string {
  const text = Buffer.alloc(1_024);
  const length = formatMessage(FROM_SYSTEM_WITHOUT_INSERTS, null, error, 0, text, text.length / 2, null);
  return `${text.toString("utf16le", 0, 2 * length).replace(/[.\s]+$/, "")} (error ${error})`.trim();
}

/** Gives what the function has left in its `Out`. */
export function resultOf(call: (out: Out) => unknown): number {
  const out: Out = [0];
  call(out);
  return out[0];
}

export function closing<Result>(handle: Handle, use: (handle: Handle) => Result): Result {
  try {
    return use(handle);
  } finally {
    closeHandle(handle);
  }
}

/** A copy of memory that Windows has allocated. */
export const bytesAt = (pointer: unknown, length: number): Buffer =>
  Buffer.from(koffi().decode(pointer, "uint8", length) as Uint8Array);

export const wideTextIn = (bytes: Buffer): string => bytes.toString("utf16le").split("\0")[0] ?? "";

/** Windows counts time in steps of 100 ns. */
export const secondsIn = (bytes: Buffer, offset = 0): number => Number(bytes.readBigUInt64LE(offset)) / 1e7;
