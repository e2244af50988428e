import { Fatal } from "../errors";
import { openLinux } from "./linux";
import { openMacos } from "./macos";
import type { Platform, PlatformOptions } from "./platform";
import { openWindows } from "./windows";

export function openPlatform(options: PlatformOptions): Promise<Platform> {
  if (process.platform === "linux") return openLinux(options);
  if (process.platform === "win32") return openWindows(options);
  if (process.platform === "darwin") return openMacos(options);
  throw new Fatal(`The agent runs on Linux, Windows and macOS, and this is ${process.platform}.`);
}
