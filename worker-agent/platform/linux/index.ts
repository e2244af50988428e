import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import type { Platform, PlatformOptions } from "../platform";
import { attemptsFolderIn, folderInUse, pathFor, withoutIsolation } from "../posix";
import { endLeftovers, openAccountCell, openAttemptsFolder } from "./account";
import { tryLock } from "./lock";
import { Sandbox } from "./sandbox";

const opSys = "LINUX";

/** Takes the strongest isolation that works here. */
export async function openLinux(options: PlatformOptions): Promise<Platform> {
  const tag = createHash("sha256").update(options.folder).digest("hex").slice(0, 16);
  if (!(await tryLock(`folder/${tag}`))) throw folderInUse(options.folder);
  const asRoot = process.getuid?.() === 0;
  const sandbox = Sandbox.open(options, asRoot);
  if (sandbox instanceof Sandbox) {
    return {
      opSys,
      isolation: "sandbox",
      attemptsFolder: await attemptsFolderIn(options.folder),
      summary: () => `Each job runs in a sandbox${asRoot ? ", under a uid of its own" : ""}.`,
      path: pathFor(options),
      openCell: (workspace, resources) => sandbox.openCell(workspace, resources),
      endLeftovers: () => Promise.resolve(),
    };
  }
  if (!asRoot || !existsSync("/usr/bin/setpriv")) return withoutIsolation(opSys, options, `The cause: ${sandbox}.`);
  return {
    opSys,
    isolation: "account",
    attemptsFolder: await openAttemptsFolder(tag),
    summary: () => `Each job runs under a uid of its own, but not in a sandbox: ${sandbox}.`,
    path: pathFor(options),
    openCell: (workspace) => openAccountCell(workspace, pathFor(options)),
    endLeftovers,
  };
}
