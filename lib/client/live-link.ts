// A page's end of the WebSocket over which the portal pushes changes. Browsers allow only six HTTP connections to a host,
// which a few tabs with an event stream each would use up. WebSockets do not count among them.

// By its file, since tsx would take the package's stray index.ts for its entry.
import { applyPatch } from "fast-json-patch/commonjs/core.js";
import type { OperationName } from "@/lib/protocol";
import { type FromPage, LIVE_HEARTBEAT_MS, type ToPage, type Update } from "@/lib/protocol/live";
import { ApiError } from ".";

export type Outcome = { reply: unknown } | { error: ApiError };

export interface LinkEvents {
  /** All that one message has changed, by the subscriptions' keys. */
  changed(outcomes: Map<string, Outcome>): void;
  connected(): void;
  /** The link has broken, or could not be made. It is tried again once this has settled. */
  failed(): Promise<void>;
}

interface Subscription {
  key: string;
  name: OperationName;
  request: object;
  /** Under which the portal knows it, once it has been told. */
  id?: number;
  outcome?: Outcome;
  /** Those who wait for its next reply. They get none if the link breaks. */
  waiting: ((outcome: Outcome | undefined) => void)[];
}

const SILENCE_MS = 2.5 * LIVE_HEARTBEAT_MS;
/** A new page waits so long for its link, and then asks over HTTP. */
const FIRST_WAIT_MS = 1_500;
const LONGEST_RETRY_MS = 4_000;

export class LiveLink {
  private readonly subscriptions = new Map<string, Subscription>();
  private unsubscribed: number[] = [];
  private lastId = 0;
  private socket: WebSocket | undefined;
  private heardAt = 0;
  private failures = 0;
  private retry: ReturnType<typeof setTimeout> | undefined;
  private watchdog: ReturnType<typeof setInterval> | undefined;
  private isSendDue = false;
  /** Whether the portal has spoken on this socket. A proxy may accept one and pass nothing on. */
  isConnected = false;

  constructor(
    private readonly connect: () => WebSocket,
    private readonly events: LinkEvents,
  ) {}

  /** Also ends a wait between two tries. */
  start(): void {
    // Timers stand still while a laptop sleeps, so this goes by the clock.
    this.watchdog ??= setInterval(() => this.socket && Date.now() - this.heardAt > SILENCE_MS && this.fail(), 1_000);
    clearTimeout(this.retry);
    if (this.socket) return;
    this.heardAt = Date.now();
    this.socket = this.connect();
    this.socket.onmessage = ({ data }) => this.receive(data as string);
    this.socket.onclose = () => this.fail();
  }

  /** The subscriptions are kept for the next start. */
  stop(): void {
    clearInterval(this.watchdog);
    clearTimeout(this.retry);
    this.watchdog = undefined;
    this.disconnect();
  }

  /** Subscribes, and gives a reply that has been read since. Gives none if there is no link. */
  read(key: string, name: OperationName, request: object): Promise<Outcome | undefined> {
    const earlier = this.subscriptions.get(key);
    if (earlier?.id !== undefined) this.unsubscribed.push(earlier.id);
    const subscription: Subscription = { key, name, request, waiting: earlier?.waiting ?? [] };
    this.subscriptions.set(key, subscription);
    this.sendSoon();
    if (!this.socket || this.failures > 0) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      subscription.waiting.push(resolve);
      if (!this.isConnected) setTimeout(() => this.isConnected || resolve(undefined), FIRST_WAIT_MS);
    });
  }

  /** What the portal has last pushed over the present link. */
  latest(key: string): Outcome | undefined {
    return this.subscriptions.get(key)?.outcome;
  }

  unsubscribe(key: string): void {
    const subscription = this.subscriptions.get(key);
    if (subscription?.id !== undefined) this.unsubscribed.push(subscription.id);
    for (const resolve of subscription?.waiting ?? []) resolve(undefined);
    this.subscriptions.delete(key);
    this.sendSoon();
  }

  /** What the parts of a page ask for together is read together. */
  private sendSoon(): void {
    if (this.isSendDue) return;
    this.isSendDue = true;
    queueMicrotask(() => {
      this.isSendDue = false;
      if (!this.isConnected) return;
      const added = [...this.subscriptions.values()].filter(({ id }) => id === undefined);
      const subscribe = added.map((each) => ({
        id: (each.id = ++this.lastId),
        name: each.name,
        request: each.request,
      }));
      const message: FromPage = { subscribe, unsubscribe: this.unsubscribed.splice(0) };
      if (subscribe.length + message.unsubscribe.length > 0) this.socket?.send(JSON.stringify(message));
    });
  }

  private receive(text: string): void {
    this.heardAt = Date.now();
    if (!this.isConnected) {
      this.isConnected = true;
      this.failures = 0;
      this.sendSoon();
      this.events.connected();
    }
    try {
      this.apply(JSON.parse(text) as ToPage);
    } catch {
      // A new link starts from whole replies.
      this.fail();
    }
  }

  private apply(updates: ToPage): void {
    const byId = new Map(Array.from(this.subscriptions.values(), (each) => [each.id, each]));
    const changed = new Map<string, Outcome>();
    for (const [id, update] of updates) {
      const subscription = byId.get(id);
      if (!subscription) continue;
      const outcome = outcomeAfter(subscription.outcome, update);
      subscription.outcome = outcome;
      changed.set(subscription.key, outcome);
    }
    if (changed.size > 0) this.events.changed(changed);
    for (const [key, outcome] of changed)
      for (const resolve of this.subscriptions.get(key)?.waiting.splice(0) ?? []) resolve(outcome);
  }

  private fail(): void {
    this.disconnect();
    // At random, or every page would call at the same moment after a restart.
    const waitMs = Math.min(500 * 2 ** this.failures++, LONGEST_RETRY_MS) * (0.5 + Math.random() / 2);
    void this.events.failed().finally(() => {
      clearTimeout(this.retry);
      if (this.watchdog !== undefined) this.retry = setTimeout(() => this.start(), waitMs);
    });
  }

  private disconnect(): void {
    if (this.socket) Object.assign(this.socket, { onmessage: null, onclose: null }).close();
    this.socket = undefined;
    this.isConnected = false;
    this.unsubscribed = [];
    for (const subscription of this.subscriptions.values()) {
      Object.assign(subscription, { id: undefined, outcome: undefined });
      for (const resolve of subscription.waiting.splice(0)) resolve(undefined);
    }
  }
}

function outcomeAfter(before: Outcome | undefined, update: Update): Outcome {
  if ("error" in update) return { error: new ApiError(update.error.code, update.error.message) };
  if ("reply" in update) return update;
  if (!before || "error" in before) throw new Error("A patch has come before its reply.");
  return { reply: applyPatch(structuredClone(before.reply), update.patch).newDocument };
}
