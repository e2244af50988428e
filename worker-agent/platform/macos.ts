import { constants, openSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../errors";
import type { Platform, PlatformOptions } from "./platform";
import { folderInUse, withoutIsolation } from "./posix";

/** Opens a file with a lock that lasts as long as the process. Node has no name for it. */
const O_EXLOCK = 0x20;

export function openMacos(options: PlatformOptions): Promise<Platform> {
  const { folder } = options;
  try {
    openSync(join(folder, "lock"), constants.O_CREAT | constants.O_RDWR | constants.O_NONBLOCK | O_EXLOCK);
  } catch (error) {
    throw codeOf(error) === "EAGAIN" ? folderInUse(folder) : error;
  }
  return withoutIsolation("MACOS", options, "");
}
