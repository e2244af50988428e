import pLimit from "p-limit";
import { type AttemptEnd, type AttemptPhase, messageOf } from "@/lib/model";
import { attemptEnd, type Launch } from "@/lib/protocol";
import type { Cache } from "./cache";
import { collect } from "./collect";
import { Unrunnable } from "./errors";
import { execute } from "./execute";
import type { Link } from "./link";
import { log } from "./log";
import type { Platform } from "./platform/platform";
import { stage } from "./stage";
import type { Transfers } from "./transfers";
import type { Workspace } from "./workspace";

export interface Surroundings {
  platform: Platform;
  cache: Cache;
  link: Link;
  transfers: Transfers;
}

function endFor(error: unknown): AttemptEnd {
  return {
    kind: error instanceof Unrunnable ? "unrunnable" : "fault",
    reason: Array.from(messageOf(error)).slice(0, 900).join(""),
  };
}

/** One attempt, from its launch until the portal has its result. */
export class Attempt {
  phase: AttemptPhase = "staging";
  private end: AttemptEnd | undefined;
  private eviction: string | undefined;
  /** Everything that it does is chained here, so that `stop` can wait for it. */
  private activity: Promise<void> = Promise.resolve();
  private readonly discarded = new AbortController();
  private readonly evicted = new AbortController();

  constructor(
    readonly id: string,
    private readonly workspace: Workspace,
    private readonly around: Surroundings,
  ) {}

  /** `clear` settles when the processes that held these cores before are gone. */
  start(launch: Launch, clear: Promise<unknown>): void {
    this.activity = (async () => {
      const outcome = await this.run(launch, clear).catch(endFor);
      if (this.discarded.signal.aborted) return;
      const end: AttemptEnd = this.eviction ? { kind: "evicted", reason: this.eviction } : outcome;
      if (end.kind === "exited")
        await this.workspace.saveResult(end).catch((error: unknown) => log(`${this.id}: ${messageOf(error)}`));
      this.settle(end).deliver();
    })();
  }

  settle(end: AttemptEnd): this {
    if ("reason" in end) log(`${this.id}: ${end.kind}: ${end.reason}`);
    this.end = end;
    this.phase = "ended";
    return this;
  }

  /** Sends the result, after its larger outputs. */
  deliver(): void {
    this.activity = this.activity.then(async () => {
      await this.upload().catch((error: unknown) => this.discarded.signal.aborted || this.settle(endFor(error)));
      if (this.end && !this.discarded.signal.aborted)
        this.around.link.send({ type: "ended", id: this.id, end: this.end });
    });
  }

  evict(reason: string): void {
    if (this.phase !== "staging" && this.phase !== "running") return;
    this.eviction = reason;
    this.evicted.abort();
  }

  /** Stops whatever it is doing, and leaves a result that is saved where it is. */
  async stop(): Promise<void> {
    this.discarded.abort();
    this.evicted.abort();
    await this.activity;
  }

  async remove(): Promise<void> {
    await this.workspace
      .remove()
      .catch((error: unknown) => log(`Cannot remove ${this.workspace.folder}: ${messageOf(error)}`));
  }

  private async run({ order, resources }: Launch, clear: Promise<unknown>): Promise<AttemptEnd> {
    const { platform, cache, transfers, link } = this.around;
    const { signal } = this.evicted;
    await this.workspace.create();
    const staged = await stage(
      this.workspace.work,
      order.inputs,
      cache,
      (hash) => (save) => transfers.download(this.id, hash, save, signal),
    );
    await clear;
    signal.throwIfAborted();
    this.phase = "running";
    link.send({ type: "progress", id: this.id, phase: "running" });
    const start = performance.now();
    const exit = await execute(platform, this.workspace, order, resources, signal);
    const runSeconds = Math.round(performance.now() - start) / 1000;
    signal.throwIfAborted();
    this.phase = "uploading";
    // Checked here, or a result that the portal must refuse would be sent again for ever.
    return attemptEnd.parse({
      kind: "exited",
      exit,
      usage: { runSeconds },
      ...(await collect(this.workspace, staged, order.outputs)),
    });
  }

  private async upload(): Promise<void> {
    const large = this.end?.kind === "exited" ? this.end.products.filter(({ content }) => content === undefined) : [];
    if (large.length === 0) return;
    this.around.link.send({ type: "progress", id: this.id, phase: "uploading" });
    const distinct = new Map(large.map((product) => [product.hash, this.workspace.fileOf(product)]));
    await pLimit(4).map(distinct, ([hash, file]) =>
      this.around.transfers.upload(this.id, hash, file, this.discarded.signal),
    );
  }
}
