import { closeSync, constants, openSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../errors";

/** libuv's flag for sharing a file with nobody. Node has no name for it. */
const O_EXLOCK = 0x10000000;

/** Holds the folder until it is released or the agent dies. Unlike a pipe's name, no stranger can take it first. */
export function tryLock(folder: string): (() => void) | undefined {
  try {
    const lock = openSync(join(folder, "lock"), constants.O_CREAT | constants.O_RDWR | O_EXLOCK);
    return () => closeSync(lock);
  } catch (error) {
    if (codeOf(error) === "EBUSY") return undefined;
    throw error;
  }
}
