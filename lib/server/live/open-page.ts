import type { WebSocket } from "ws";
import * as z from "zod";
import { invalid, Refusal } from "@/lib/model";
import { type OperationName, operations, type User } from "@/lib/protocol";
import { type FromPage, LIVE_HEARTBEAT_MS } from "@/lib/protocol/live";
import { inputOfPage } from "../api/inputs";
import type { Session } from "../auth/accounts";
import { errorReply } from "../http/json";
import { isReading } from "./sources";
import type { Subscription, Subscriptions } from "./subscription";

export const MOST_SUBSCRIPTIONS = 100;
/** A browser answers a ping by itself, but only once it has read all that came before. */
const PING_MS = 30_000;

export const fromPage = z.object({
  subscribe: z
    .array(
      z.object({
        id: z.int(),
        name: z.enum(Object.keys(operations) as OperationName[]),
        request: z.record(z.string(), z.unknown()),
      }),
    )
    .max(10 * MOST_SUBSCRIPTIONS),
  unsubscribe: z.array(z.int()),
}) satisfies z.ZodType<FromPage>;

export type PageSocket = Pick<WebSocket, "send" | "ping" | "terminate" | "bufferedAmount">;

interface Held {
  subscription: Subscription;
  /** The one that the page has. */
  version: number | undefined;
  /** False until the reply has been read since the page asked. */
  isFresh: boolean;
}

/** A browser's tab: what it shows, and how much of that it has been sent. */
export class OpenPage {
  private readonly held = new Map<number, Held>();
  private refusals: [id: number, update: Buffer][] = [];
  private sentAt = -Infinity;
  private pingedAt = performance.now();
  hasAnsweredPing = true;
  /** While its account is being checked again, it is sent nothing. */
  checksUnderWay = 0;

  constructor(
    private readonly socket: PageSocket,
    readonly session: Session,
    readonly user: User,
    private readonly subscriptions: Subscriptions,
  ) {}

  /** Gives a promise for the first reply of each new subscription. */
  receive({ subscribe, unsubscribe }: FromPage): Promise<void>[] {
    for (const id of unsubscribe) this.drop(id);
    return subscribe.flatMap(({ id, name, request }) => {
      this.drop(id);
      try {
        return this.add(id, name, request);
      } catch (error) {
        const { body } = errorReply(error, () => {});
        this.refusals = [...this.refusals.slice(-MOST_SUBSCRIPTIONS), [id, Buffer.from(JSON.stringify(body))]];
        return [];
      }
    });
  }

  private add(id: number, name: OperationName, request: object): Promise<void> {
    if (!isReading(name) || operations[name].response === "bytes") throw invalid(`A page cannot follow ${name}.`);
    if (this.held.size >= MOST_SUBSCRIPTIONS)
      throw new Refusal("too-large", `A page can follow ${MOST_SUBSCRIPTIONS} replies at once.`);
    const subscription = this.subscriptions.hold(name, inputOfPage(name, this.user, request), this.user);
    const held: Held = { subscription, version: undefined, isFresh: false };
    this.held.set(id, held);
    return subscription.refresh().then(() => void (held.isFresh = true));
  }

  private drop(id: number): void {
    const held = this.held.get(id);
    if (held) this.subscriptions.release(held.subscription);
    this.held.delete(id);
  }

  /** Sends all that has changed in one message. A slow reader is passed over, and later gets only what is true by then. */
  flush(): void {
    if (this.socket.bufferedAmount > 0 || this.checksUnderWay > 0) return;
    const updates = this.refusals.splice(0);
    for (const [id, held] of this.held) {
      if (!held.isFresh) continue;
      held.subscription.publish();
      for (const update of held.subscription.updatesSince(held.version)) updates.push([id, update]);
      held.version = held.subscription.version;
    }
    const now = performance.now();
    if (updates.length === 0 && now - this.sentAt < LIVE_HEARTBEAT_MS) return;
    this.sentAt = now;
    this.socket.send(messageOf(updates), { binary: false });
  }

  /** Ends a link whose other end has gone, or has stopped reading. */
  checkLink(): void {
    if (performance.now() - this.pingedAt < PING_MS) return;
    if (!this.hasAnsweredPing) return this.end();
    this.hasAnsweredPing = false;
    this.pingedAt = performance.now();
    this.socket.ping();
  }

  /** The page finds out why when it tries to connect again. */
  end(): void {
    for (const id of this.held.keys()) this.drop(id);
    this.socket.terminate();
  }
}

function messageOf(updates: [id: number, update: Buffer][]): Buffer {
  const parts = updates.flatMap(([id, update], at) => [Buffer.from(`${at === 0 ? "[[" : "],["}${id},`), update]);
  return Buffer.concat([...parts, Buffer.from(updates.length === 0 ? "[]" : "]]")]);
}
