import { compare } from "fast-json-patch/commonjs/duplex.js";
import type { ErrorBody, OperationName, User } from "@/lib/protocol";
import type { Api } from "../api/perform";
import { errorReply } from "../http/json";
import type { News, Topic } from "./news";
import { type Part, sourceOf, type Trigger, usualTriggers } from "./sources";

/** A page that is further behind than this gets the whole reply. */
const PATCHES_KEPT = 16;
/** A shorter reply is not worth comparing. */
const LEAST_PATCHED_BYTES = 600;
const RETRY_SECONDS = 3;

export interface Reader {
  api: Pick<Api, "call">;
  logError(error: unknown): void;
}

type Outcome = { reply: unknown; isAnothers: boolean } | ErrorBody;

/** One reply that is kept up to date, for all the pages that show it. Its updates are encoded once for all of them. */
export class Subscription {
  /** How many pages have it. */
  holders = 0;
  /** Counts the different replies that it has published. */
  version = 0;
  /** When it should be read again for the sake of a trigger that can wait. */
  mayWaitUntil = Infinity;
  private whole = Buffer.alloc(0);
  /** Those that led to the latest versions. */
  private patches: Buffer[] = [];
  /** Of the published reply, to compare the next with. The reply itself may hold the engine's objects, which go on changing. */
  private copy: object | undefined;
  private published: Outcome | undefined;
  private latest: Outcome | undefined;
  private triggers: Trigger[] = [];
  private readAt = 0;
  /** The topics for which this round must read it. */
  private causes = new Set<Topic>();
  private reading: Promise<void> | undefined;
  private nextReading: Promise<void> | undefined;
  /** What came during a read, which may or may not have seen it. */
  private missed: News[] = [];

  constructor(
    readonly key: string,
    readonly name: OperationName,
    private readonly input: object,
    private readonly caller: User,
    private readonly reader: Reader,
  ) {}

  hear(news: News): void {
    if (this.reading) return void this.missed.push(news);
    for (const trigger of this.triggers) {
      const [topic, leastSeconds] = typeof trigger === "string" ? [trigger, 0] : trigger;
      if (!news.topics.has(topic)) continue;
      if (leastSeconds === 0) this.causes.add(topic);
      else this.mayWaitUntil = Math.min(this.mayWaitUntil, this.readAt + leastSeconds * 1000);
    }
    const { latest } = this;
    // The caller may have lost their right to it, and must then not get even one more figure.
    if (!latest || "error" in latest || (latest.isAnothers && news.topics.has("access"))) return;
    const reply = sourceOf(this.name).advance?.(latest.reply, news, this.input) ?? latest.reply;
    if (reply !== latest.reply) this.latest = { ...latest, reply };
  }

  /** Whether this round must read it. */
  get isDue(): boolean {
    return this.causes.size > 0 && this.holders > 0;
  }

  /** For a round. It reads only a part of the reply, if its source can tell which part the news concerns. */
  update(): Promise<void> {
    const { name, input, causes, latest } = this;
    const isSettled = !this.reading && latest && "reply" in latest;
    const part = isSettled && sourceOf(name).partFor?.([...causes], input, latest.reply);
    return part ? (this.reading = this.read(part)) : this.refresh();
  }

  /** Resolves after a read that began no earlier than this call. */
  refresh(): Promise<void> {
    if (!this.reading) return (this.reading = this.read());
    return (this.nextReading ??= this.reading.then(() => {
      this.nextReading = undefined;
      return this.refresh();
    }));
  }

  private async read(part?: Part<object, unknown>): Promise<void> {
    const { name, input, caller, reader } = this;
    this.causes.clear();
    if (!part) {
      this.readAt = performance.now();
      this.mayWaitUntil = Infinity;
    }
    const usual = usualTriggers(name, input, caller);
    try {
      const read = await reader.api.call(name, caller, part?.input ?? input);
      const outcome = part ? { ...read, reply: part.merge(read.reply) } : read;
      const own = sourceOf(name).triggers?.(input, outcome.reply, caller) ?? [];
      this.triggers = [...usual, ...own, outcome.isAnothers && "access"].filter(Boolean) as Trigger[];
      this.latest = outcome;
    } catch (error) {
      this.triggers = [...usual, "access", ["clock", RETRY_SECONDS]];
      this.latest = errorReply(error, (cause) => reader.logError(cause)).body;
    }
    this.reading = undefined;
    for (const news of this.missed.splice(0)) this.hear(news);
  }

  /** Makes the latest reply the one that pages get, if it differs. */
  publish(): void {
    const { latest, published } = this;
    if (!latest || latest === published) return;
    const text = JSON.stringify("error" in latest ? latest : { reply: latest.reply });
    const whole = Buffer.from(text);
    this.published = latest;
    if (whole.equals(this.whole)) return;
    const copy = whole.length < LEAST_PATCHED_BYTES ? undefined : (JSON.parse(text) as { reply?: object }).reply;
    const patch = copy && this.copy && Buffer.from(JSON.stringify({ patch: compare(this.copy, copy) }));
    const isWorthIt = patch && patch.length < whole.length;
    this.patches = isWorthIt ? [...this.patches.slice(1 - PATCHES_KEPT), patch] : [];
    this.copy = copy;
    this.whole = whole;
    this.version++;
  }

  /** What brings a page from that version to the present one, as JSON. */
  updatesSince(version: number | undefined): Buffer[] {
    if (version === this.version) return [];
    const behind = this.version - (version ?? -Infinity);
    return behind <= this.patches.length ? this.patches.slice(-behind) : [this.whole];
  }
}

export class Subscriptions {
  private readonly byKey = new Map<string, Subscription>();

  constructor(private readonly reader: Reader) {}

  get all(): Subscription[] {
    return [...this.byKey.values()];
  }

  hold(name: OperationName, input: object, caller: User): Subscription {
    const key = JSON.stringify([name, caller.role, sourceOf(name).isSameForAll ?? caller.name, input]);
    const subscription = this.byKey.get(key) ?? new Subscription(key, name, input, caller, this.reader);
    this.byKey.set(key, subscription);
    subscription.holders++;
    return subscription;
  }

  release(subscription: Subscription): void {
    if (--subscription.holders === 0) this.byKey.delete(subscription.key);
  }
}
