import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, rmdirSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { shellWord } from "@/lib/model";
import { signalQuietly } from "../posix";
import { memoryBackstopMiB, type ResourceLimits } from "../setup";
import { WRAPPER_PROCESSES } from "./process-count";
import { pollUntil, readIfThere } from "./processes";

/** Room for bubblewrap and the kernel's own records, which are not the job's doing. */
const WRAPPERS_MIB = 8;
const OWN_PREFIX = `sandbox-${process.pid}-`;
const PAGE_OUT_STEP_BYTES = 32 * 1024 ** 2;

/** Writes a control file, and says whether the kernel took it. Which ones there are depends on its version and set-up. */
function tryWrite(path: string, value: string | number): boolean {
  try {
    writeFileSync(path, String(value), { flag: "r+" });
    return true;
  } catch {
    return false;
  }
}

/** Cgroups for jobs, beneath the agent's own, which is all that it ever touches. */
export class Cgroups {
  private made = 0;

  private constructor(
    private readonly folder: string,
    private readonly pidsFolder: string | undefined,
  ) {}

  /** Gives `undefined` without cgroup v2, or where this part of it is not the agent's to write. */
  static open(tag: string): Cgroups | undefined {
    const mount = /^\S+ (\S+) cgroup2 /m.exec(readIfThere("/proc/mounts"))?.[1];
    const own = /^0::(.*)$/m.exec(readIfThere("/proc/self/cgroup"))?.[1];
    if (mount === undefined || own === undefined) return undefined;
    const home = join(mount, own);
    const folder = join(mount, own, `gleaner-${tag}`);
    try {
      mkdirSync(join(folder, "trial"), { recursive: true });
      const canJoin = spawnSync("/bin/sh", ["-c", 'echo 0 > "$0"', join(folder, "trial", "cgroup.procs")]).status === 0;
      rmdirSync(join(folder, "trial"));
      if (!canJoin) return void rmdirSync(folder);
    } catch {
      return undefined;
    }
    takeControllers(home, folder);
    const cgroups = new Cgroups(folder, openPidsV1(tag));
    process.on("exit", () => cgroups.removeNow());
    return cgroups;
  }

  named(name: string): Cgroup {
    return new Cgroup(join(this.folder, name), this.pidsFolder && join(this.pidsFolder, name));
  }

  /** One that serves one job after another, and goes when this agent does. */
  lasting(): Cgroup {
    return this.named(`${OWN_PREFIX}${++this.made}`);
  }

  /** Ends whatever an agent that was killed has left. */
  async clear(): Promise<void> {
    for (const cgroup of this.all()) await cgroup.remove();
  }

  private all(): Cgroup[] {
    const entries = existsSync(this.folder) ? readdirSync(this.folder, { withFileTypes: true }) : [];
    return entries.filter((entry) => entry.isDirectory()).map(({ name }) => this.named(name));
  }

  /** For the moment of exit, when nothing can be awaited. An agent that has taken over keeps its own. */
  private removeNow(): void {
    const own = this.all().filter(({ folder }) => basename(folder).startsWith(OWN_PREFIX));
    for (let tries = 0; tries < 50 && own.filter((cgroup) => cgroup.killAll()).length > 0; tries++)
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    for (const cgroup of own) cgroup.removeFolders();
    removeQuietly(this.folder);
    if (this.pidsFolder) removeQuietly(this.pidsFolder);
  }
}

/** A system that mounts both versions keeps the `pids` controller in the first. Gives the agent's folder there. */
function openPidsV1(tag: string): string | undefined {
  const mount = /^\S+ (\S+) cgroup \S*\bpids\b/m.exec(readIfThere("/proc/mounts"))?.[1];
  const own = /^\d+:pids:(.*)$/m.exec(readIfThere("/proc/self/cgroup"))?.[1];
  if (mount === undefined || own === undefined) return undefined;
  const folder = join(mount, own, `gleaner-${tag}`);
  try {
    mkdirSync(folder, { recursive: true });
    return folder;
  } catch {
    return undefined;
  }
}

/** Only a cgroup that holds no process can pass controllers on. So an agent that has one to itself, as a service does, moves down. */
function takeControllers(home: string, folder: string): void {
  if (readIfThere(join(home, "cgroup.procs")).trim() !== String(process.pid)) return;
  mkdirSync(join(home, "agent"), { recursive: true });
  tryWrite(join(home, "agent", "cgroup.procs"), process.pid);
  for (const parent of [home, folder])
    for (const controller of ["+memory", "+cpu", "+pids"]) tryWrite(join(parent, "cgroup.subtree_control"), controller);
  tryWrite(join(folder, "cpu.idle"), 1);
}

function removeQuietly(folder: string): void {
  try {
    rmdirSync(folder);
  } catch {
    // It is gone, or the agent's next start will clear it.
  }
}

export class Cgroup {
  /** Whether it can limit the number of its processes. */
  hasPids = false;
  private hasMemory = false;
  private isFrozen = false;
  private takenMicros = 0;
  private processLimit: number | undefined;

  /** `pidsFolder` is its counterpart in cgroup v1, if the `pids` controller is there. */
  constructor(
    readonly folder: string,
    private readonly pidsFolder = folder,
  ) {}

  private get folders(): string[] {
    return [...new Set([this.folder, this.pidsFolder])];
  }

  /** Gives the start of a command that enters it, so that not even the first child is born outside. */
  create(): string[] {
    for (const folder of this.folders) mkdirSync(folder, { recursive: true });
    this.hasPids = existsSync(join(this.pidsFolder, "pids.max"));
    this.hasMemory = this.set("memory.oom.group", 1) || existsSync(join(this.folder, "memory.max"));
    this.set("memory.swap.max", 0);
    const joining = this.folders.map((folder) => `echo 0 > ${shellWord(join(folder, "cgroup.procs"))} && `);
    return ["/bin/sh", "-c", `${joining.join("")}exec "$@"`, "sh"];
  }

  limit({ memoryMiB, memoryCeilingMiB }: ResourceLimits): void {
    const mostMiB = Math.min(memoryBackstopMiB(memoryMiB), memoryCeilingMiB);
    if (this.hasMemory) this.set("memory.max", (mostMiB + WRAPPERS_MIB) * 1024 ** 2);
  }

  /** Beyond those that it holds now, which may be an earlier job's that nobody has reaped. */
  limitProcesses(most: number): void {
    if (!this.hasPids) return;
    const held = Number(readIfThere(join(this.pidsFolder, "pids.current")));
    const limit = held + most + WRAPPER_PROCESSES;
    if (limit !== this.processLimit) tryWrite(join(this.pidsFolder, "pids.max"), (this.processLimit = limit));
  }

  wasRefusedProcess(): boolean {
    return this.hasPids && /^max [1-9]/m.test(readIfThere(join(this.pidsFolder, "pids.events")));
  }

  freeze(isFrozen: boolean): boolean {
    this.isFrozen = isFrozen;
    return this.set("cgroup.freeze", Number(isFrozen));
  }

  /** Needs swap, and Linux 5.19. It goes in small steps, so that it can stop when the job goes on. */
  async pageOut(): Promise<void> {
    if (!this.hasMemory || !this.set("memory.swap.max", "max")) return;
    const heldBytes = Number(readIfThere(join(this.folder, "memory.current")));
    try {
      for (let bytes = 0; bytes < heldBytes && this.isFrozen; bytes += PAGE_OUT_STEP_BYTES)
        await writeFile(join(this.folder, "memory.reclaim"), String(PAGE_OUT_STEP_BYTES), { flag: "r+" });
    } catch {
      // The kernel refuses a step once it cannot move that much.
    }
    this.set("memory.swap.max", 0);
  }

  /** Makes it ready for another job. False if memory that the last one has left could be held against the next. */
  reset(): boolean {
    if (this.isFrozen) this.freeze(false);
    const heldBytes = this.hasMemory ? Number(readIfThere(join(this.folder, "memory.current"))) : 0;
    return heldBytes < (WRAPPERS_MIB / 2) * 1024 ** 2;
  }

  /** What its processes have used since the last call. */
  takeCpuSeconds(): number {
    const before = this.takenMicros;
    this.takenMicros = Number(/^usage_usec (\d+)/m.exec(readIfThere(join(this.folder, "cpu.stat")))?.[1] ?? before);
    return (this.takenMicros - before) / 1e6;
  }

  set(file: string, value: string | number): boolean {
    return tryWrite(join(this.folder, file), value);
  }

  pids(): number[] {
    return readIfThere(join(this.folder, "cgroup.procs")).split("\n").filter(Boolean).map(Number);
  }

  wasOutOfMemory(): boolean {
    return this.hasMemory && /^oom_kill [1-9]/m.test(readIfThere(join(this.folder, "memory.events")));
  }

  /** Says whether there was any process. */
  killAll(): boolean {
    return this.pids().map((pid) => this.set("cgroup.kill", 1) || signalQuietly(pid)).length > 0;
  }

  async empty(): Promise<void> {
    await pollUntil(() => !this.killAll());
  }

  async remove(): Promise<void> {
    await this.empty();
    this.removeFolders();
  }

  removeFolders(): void {
    this.folders.forEach(removeQuietly);
  }
}
