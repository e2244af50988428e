// A sandbox that runs one job after another. Its root is a folder of the agent's, so a job's own two folders can be moved
// in as /scratch and /tmp, and out again, with no mount. The jobs' uid cannot write anywhere else.

import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { chmodSync, closeSync, mkdirSync, openSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import type { Exit } from "@/lib/model";
import type { Workspace } from "../../../attempt/workspace";
import { commandTooLong } from "../../../errors";
import { removeTree } from "../../files";
import type { Pipes } from "../../named-pipes";
import { type OutputPipes, PipeCopier, whileOpen, withCopiers } from "../../output-pipes";
import type { Command, JobProcess } from "../../platform";
import { LOWEST_PRIORITY, start } from "../../posix";
import { STARTING_SHELL } from "../../programs";
import type { Cgroup } from "../cgroups";
import { PYTHON } from "../criu/programs";
import { TIED_TO_AGENT } from "../launchers";
import { WAITING_FOR_FILTERS } from "../output-filters";
import { TEMP, WORK } from "../places";
import { limitingProcesses, rlimitFor } from "../process-count";
import { familyOf, pollUntil, readIfThere, uidOfLiving } from "../processes";
import type { SandboxRun } from "../sandbox-run";
import { dropPrivileges, handOver, jobAccountName, type LockedUid } from "../uids";

/** Under these names a job that looks for a Python among its processes does not find this one. */
const INIT = { folder: "/.gleaner", program: "/.gleaner/init", script: "/.gleaner/loop" };
/** As the first process numbers them. */
const PIPES = { stdout: "4", stderr: "5" };

/**
 * bubblewrap gives up the right to signal another uid, so its death would not end the first process. As the first process
 * of a PID namespace around that one, it takes everything with it.
 */
const ENCLOSING = ["/usr/bin/unshare", "--pid", "--mount-proc", "--kill-child", "--"];

export interface KeptSandboxPlan {
  /** The start of a command that keeps to the room's cores, and runs on the jobs' network. */
  entering: string[];
  /** The program with its options, and then those for all that is mounted. */
  bubblewrap: string[];
  mounts: string[];
  mostProcesses: number;
}

export interface KeptSandboxParts {
  /** It does not exist yet. */
  folder: string;
  cgroup: Cgroup;
  pipes: Pipes;
  account: LockedUid;
  script: string;
}

export interface KeptProgram {
  words: string[];
  variables: Record<string, string>;
  /** As the job sees it. */
  stdin: string;
}

export class KeptSandbox {
  readonly outputs: OutputPipes;
  private readonly root: string;
  private readonly startedFile: string;
  private readonly copiers: Record<keyof OutputPipes, PipeCopier>;
  private process: ChildProcess | undefined;
  private lastingPids: number[] = [];
  private firstPid = NaN;
  private complaint = "";
  private runs = 0;
  /** It gets nothing once the sandbox has ended. */
  private onAnswer: ((line: string | undefined) => void) | undefined;
  private hasEnded = false;
  /** Whether anything of a job might reach the next. */
  private isSpoilt = false;
  private holdsFolders = false;

  constructor(readonly parts: KeptSandboxParts) {
    this.root = join(parts.folder, "root");
    this.startedFile = join(parts.folder, "started");
    this.outputs = { stdout: parts.pipes.take(), stderr: parts.pipes.take() };
    this.copiers = { stdout: new PipeCopier(this.outputs.stdout), stderr: new PipeCopier(this.outputs.stderr) };
  }

  /** Whether it succeeds or not, `close` must follow. */
  async open(plan: KeptSandboxPlan): Promise<void> {
    this.makeRoot();
    const child = (this.process = this.spawn(plan));
    const [, answers, complaints] = child.stdio as Readable[];
    child.stdin?.on("error", () => {});
    complaints?.setEncoding("utf8").on("data", (text: string) => (this.complaint = text.trim().slice(-300)));
    if (answers) createInterface(answers).on("line", (line) => this.onAnswer?.(line));
    const ended = once(child, "close").catch(() => {});
    void ended.then(() => this.noteEnd());
    if ((await this.answer()) !== "ready") throw new Error(this.complaint || "it ended at once");
    this.lastingPids = familyOf(child.pid ?? 0);
    this.firstPid = this.lastingPids.at(-1) ?? NaN;
  }

  /** Gives the job's folders to the sandbox's uid, and moves them in. */
  async admit(workspace: Workspace): Promise<void> {
    await handOver(workspace, this.parts.account.uid);
    this.holdsFolders = true;
    workspace.moveJobFoldersTo({ work: join(this.root, WORK), temp: join(this.root, TEMP) });
  }

  dismiss(workspace: Workspace): void {
    workspace.moveJobFoldersTo();
    this.holdsFolders = false;
    workspace.mayServeAgain = !this.isSpoilt;
  }

  get isReusable(): boolean {
    return !this.isSpoilt && !this.holdsFolders;
  }

  /** The job has ended only once all that it wrote is in the files. If they cannot be written, it is killed. */
  copyingOutput(workspace: Workspace, start: () => JobProcess): JobProcess {
    const copiers = Object.values(this.copiers);
    for (const stream of ["stdout", "stderr"] as const)
      this.copiers[stream].copyTo(workspace[stream], () => job.kill());
    const job = start();
    return withCopiers(job, copiers, (copier) =>
      copier.closeFile().catch((error: unknown) => {
        this.isSpoilt = true;
        throw error;
      }),
    );
  }

  runOf(program: KeptProgram, { mergeStreams }: Pick<Command, "mergeStreams">): SandboxRun {
    const number = String(++this.runs);
    const { cgroup } = this.parts;
    let hasExited = false;
    return {
      cgroup,
      outerPid: this.process?.pid,
      lastingPids: () => this.lastingPids,
      firstPid: () => this.firstPid,
      programPid: () =>
        Number(new RegExp(`^${number} (\\d+)\\n`).exec(readIfThere(this.startedFile))?.[1]) || undefined,
      hasExited: () => hasExited,
      run: async (_, wasKilled) => {
        this.ask([number, program.stdin, PIPES.stdout, mergeStreams ? PIPES.stdout : PIPES.stderr], program);
        const answer = await this.answer().finally(() => (hasExited = true));
        return answer === undefined ? this.exitOfEnded(wasKilled()) : this.exitIn(answer);
      },
      kill: () => this.kill(),
      finish: async (isSpoilt) => {
        this.isSpoilt ||= isSpoilt || !cgroup.reset();
        if (this.isSpoilt) await this.end();
      },
    };
  }

  async close(): Promise<void> {
    await this.end();
    await Promise.allSettled(Object.values(this.copiers).map((copier) => copier.finish()));
    for (const pipe of [this.outputs.stdout, this.outputs.stderr]) this.parts.pipes.giveBack(pipe);
    this.parts.cgroup.removeFolders();
    await removeTree(this.parts.folder).finally(this.parts.account.release);
  }

  private makeRoot(): void {
    const init = join(this.root, INIT.folder);
    mkdirSync(init, { recursive: true });
    symlinkSync(PYTHON[0], join(this.root, INIT.program));
    writeFileSync(join(this.root, INIT.script), this.parts.script);
    // Whatever the agent's umask.
    for (const path of [this.root, init, join(this.root, INIT.script)]) chmodSync(path, 0o755);
  }

  private spawn({ entering, bubblewrap, mounts, mostProcesses }: KeptSandboxPlan): ChildProcess {
    const { cgroup, account } = this.parts;
    const outside = [...cgroup.create(), ...entering, ...TIED_TO_AGENT, ...LOWEST_PRIORITY, ...ENCLOSING];
    const sandbox = [...bubblewrap, "--as-pid-1", "--bind", this.root, "/", ...mounts, "--mqueue", "/dev/mqueue"];
    const settingUp = [
      // In a new sandbox too, this is the job's temporary folder.
      `/bin/rmdir /dev/shm && /bin/ln -s ${TEMP} /dev/shm || exit`,
      limitingProcesses(cgroup.hasPids ? undefined : rlimitFor(mostProcesses, true)),
      'exec "$@"',
    ];
    const init = [INIT.program, ...PYTHON.slice(1), INIT.script, STARTING_SHELL, WORK, TEMP, WAITING_FOR_FILTERS];
    const inside = [
      "/bin/sh",
      "-c",
      settingUp.join("\n"),
      "sh",
      ...dropPrivileges(jobAccountName(account.uid)),
      ...init,
    ];
    const started = openSync(this.startedFile, "w", 0o600);
    try {
      return whileOpen(this.outputs, (stdout, stderr) =>
        start([...outside, ...sandbox, "--chdir", "/", "--", ...inside], {
          cwd: "/",
          stdio: ["pipe", "pipe", "pipe", started, stdout, stderr],
        }),
      );
    } finally {
      closeSync(started);
    }
  }

  private ask(first: string[], { words, variables }: KeptProgram): void {
    const settings = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
    const request = `${[...first, words.length, ...words, ...settings].join("\0")}\0`;
    this.process?.stdin?.write(`${Buffer.byteLength(request)}\n${request}`);
  }

  private answer(): Promise<string | undefined> {
    return this.hasEnded ? Promise.resolve(undefined) : new Promise((resolve) => (this.onAnswer = resolve));
  }

  private exitIn(answer: string): Exit {
    const [kind, number, state] = answer.split(" ");
    this.isSpoilt ||= state !== "clean";
    if (kind === "too-long") throw commandTooLong();
    return kind === "signal" ? { signal: Number(number) } : { code: Number(number) };
  }

  private async exitOfEnded(wasKilled: boolean): Promise<Exit> {
    // The first process ends last, a moment after bubblewrap itself.
    await pollUntil(() => uidOfLiving(this.firstPid) === undefined);
    if (wasKilled) return { signal: 9 };
    throw new Error(`The sandbox was killed from outside${this.complaint && ` (${this.complaint})`}`);
  }

  private noteEnd(): void {
    this.hasEnded = true;
    this.isSpoilt = true;
    this.onAnswer?.(undefined);
  }

  private kill(): void {
    this.isSpoilt = true;
    this.process?.kill("SIGKILL");
    this.parts.cgroup.killAll();
  }

  private async end(): Promise<void> {
    this.kill();
    await this.parts.cgroup.empty();
  }
}
