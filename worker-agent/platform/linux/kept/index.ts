// A new sandbox costs five times what a short job does. So once a batch has shown that its jobs are short, a sandbox is
// kept for its next job.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { messageOf } from "@/lib/model";
import { log } from "../../../log";
import type { Pipes } from "../../named-pipes";
import type { Cgroups } from "../cgroups";
import { PYTHON } from "../criu/programs";
import type { Namespace } from "../network/namespace";
import { lockFreeUid } from "../uids";
import { KeptSandbox, type KeptSandboxPlan } from "./kept-sandbox";

/** A sandbox that is to be kept takes as long to start as five others, which pays only if it then has many jobs. */
const SHORT_JOBS_FIRST = 4;
const SHORT_MS = 5_000;
/** After so long with no short job, a batch must show it again. */
const REMEMBER_MS = 30_000;
const KEEP_MS = 2_000;
/** Without a Python that will do, every try would fail. */
const PAUSE_AFTER_FAILURE_MS = 600_000;

/** What two jobs must have in common to share a sandbox. */
export interface Likeness {
  /** It names the user and the batch, and all that the sandbox is made from. */
  key: string;
  namespace: Namespace | undefined;
}

export class KeptSandboxes {
  /** Nobody waits for a sandbox's first process, so the time of a job that has ended shows only in its cgroup. */
  endedCpuSeconds = 0;
  private readonly folder: string;
  private readonly waiting = new Map<KeptSandbox, Likeness & { expiry: NodeJS.Timeout }>();
  private readonly shortJobs = new LRUCache<string, number>({ max: 100, ttl: REMEMBER_MS });
  private made = 0;
  private pausedUntil = existsSync(PYTHON[0]) ? 0 : Infinity;

  constructor(
    agentFolder: string,
    private readonly cgroups: Cgroups,
    private readonly pipes: Pipes,
  ) {
    this.folder = join(agentFolder, "sandboxes");
    rmSync(this.folder, { recursive: true, force: true });
  }

  noteEnd(batch: string, lastedMs: number): void {
    if (lastedMs < SHORT_MS) this.shortJobs.set(batch, (this.shortJobs.get(batch) ?? 0) + 1);
  }

  paysFor(batch: string): boolean {
    return (this.shortJobs.get(batch) ?? 0) >= SHORT_JOBS_FIRST && performance.now() >= this.pausedUntil;
  }

  /** Gives `undefined` if none can be started. */
  async take(like: Likeness, planOf: () => KeptSandboxPlan): Promise<KeptSandbox | undefined> {
    for (const [sandbox, { key, namespace, expiry }] of this.waiting) {
      if (key !== like.key || namespace !== like.namespace || !sandbox.isReusable) continue;
      clearTimeout(expiry);
      this.waiting.delete(sandbox);
      return sandbox;
    }
    return this.make(planOf());
  }

  /** The job's folders must have been moved out. */
  giveBack(sandbox: KeptSandbox, like: Likeness): void {
    this.endedCpuSeconds += sandbox.parts.cgroup.takeCpuSeconds();
    if (!sandbox.isReusable) return this.discard(sandbox);
    this.waiting.set(sandbox, { ...like, expiry: setTimeout(() => this.discard(sandbox), KEEP_MS).unref() });
  }

  close(): void {
    this.pausedUntil = Infinity;
    for (const sandbox of this.waiting.keys()) this.discard(sandbox);
  }

  private async make(plan: KeptSandboxPlan): Promise<KeptSandbox | undefined> {
    const { default: script } = await import("./init.py?raw");
    const folder = join(this.folder, String(++this.made));
    const account = await lockFreeUid();
    const sandbox = new KeptSandbox({ folder, cgroup: this.cgroups.lasting(), pipes: this.pipes, account, script });
    try {
      await sandbox.open(plan);
      return sandbox;
    } catch (error) {
      log(`Short jobs each get a new sandbox for now, since one that could be kept did not start: ${messageOf(error)}`);
      this.pausedUntil = performance.now() + PAUSE_AFTER_FAILURE_MS;
      return void this.discard(sandbox);
    }
  }

  private discard(sandbox: KeptSandbox): void {
    clearTimeout(this.waiting.get(sandbox)?.expiry);
    this.waiting.delete(sandbox);
    sandbox.close().catch((error: unknown) => log(`A sandbox could not be cleared away: ${messageOf(error)}`));
  }
}
