import { existsSync } from "node:fs";
import type { Resources } from "@/lib/model";
import { tagOf } from "../../tag";
import { Workspace } from "../../workspace";
import type { Command, Platform, PlatformOptions } from "../platform";
import {
  attemptsFolderIn,
  commandLine,
  directly,
  folderInUse,
  killGroup,
  pathFor,
  start,
  withoutIsolation,
} from "../posix";
import { endLeftovers, openAttemptsFolder, underOwnUid } from "./account";
import { Cgroups } from "./cgroups";
import { cellAround, type Enclosure, type Started } from "./contain";
import { Keeper } from "./keeper";
import { tryLock } from "./lock";
import { linuxPower } from "./power";
import { familyOf, readIfThere } from "./processes";
import { releaseIn } from "./release";
import { Sandbox, TEMP } from "./sandbox";
import { LinuxSensors } from "./sensors";

interface Isolating extends Pick<Platform, "isolation" | "attemptsFolder" | "summary" | "tempAsSeen"> {
  enclose(workspace: Workspace, resources: Resources): Promise<Enclosure>;
  endLeftovers?: (workspace: Workspace) => Promise<void>;
}

export async function openLinux(options: PlatformOptions): Promise<Platform> {
  const tag = tagOf(options.folder);
  const unlock = await tryLock(`folder/${tag}`);
  if (!unlock) throw folderInUse(options.folder);
  const [isolating, cgroups] = [await strongestIsolation(options, tag), Cgroups.open(tag)];
  const sensors = new LinuxSensors("/", process.env);
  const keeper = isolating.isolation === "sandbox" ? undefined : new Keeper();
  return {
    ...isolating,
    opSys: "LINUX",
    release: releaseIn(readIfThere("/etc/os-release")),
    power: linuxPower,
    close() {
      sensors.close();
      keeper?.close();
      unlock();
    },
    path: pathFor(options),
    sensors,
    openCell: async (workspace, resources) =>
      cellAround(await isolating.enclose(workspace, resources), cgroups?.at(workspace), resources, keeper),
    async endLeftovers(workspace) {
      await cgroups?.at(workspace).remove();
      await isolating.endLeftovers?.(workspace);
    },
  };
}

async function strongestIsolation(options: PlatformOptions, tag: string): Promise<Isolating> {
  const [asRoot, path] = [process.getuid?.() === 0, pathFor(options)];
  const sandbox = Sandbox.open(options, asRoot);
  if (sandbox instanceof Sandbox) {
    return {
      isolation: "sandbox",
      tempAsSeen: TEMP,
      attemptsFolder: await attemptsFolderIn(options.folder),
      summary: () => `Each job runs in a sandbox${asRoot ? ", under a uid of its own" : ""}.`,
      enclose: (workspace, resources) => sandbox.enclose(workspace, resources),
    };
  }
  if (asRoot && existsSync("/usr/bin/setpriv")) {
    return {
      isolation: "account",
      attemptsFolder: await openAttemptsFolder(tag),
      summary: () => `Each job runs under a uid of its own, but not in a sandbox: ${sandbox}.`,
      enclose: (workspace) => underOwnUid(workspace, path),
      endLeftovers,
    };
  }
  return {
    isolation: "none",
    attemptsFolder: await attemptsFolderIn(options.folder),
    summary: (enrolledBy) => `${withoutIsolation(enrolledBy)} The cause: ${sandbox}.`,
    enclose: (workspace) =>
      Promise.resolve({ start: (command, prefix) => asAgentsUser(workspace, path, command, prefix) }),
  };
}

function asAgentsUser({ work, temp }: Workspace, path: string[], command: Command, prefix: string[]): Started {
  const child = start([...prefix, ...commandLine(command, path, work, temp)], { cwd: work, stdio: command.stdio });
  return {
    ...directly(child, () => killGroup(child)),
    group: child.pid,
    pids: () => (child.pid ? familyOf(child.pid) : []),
  };
}
