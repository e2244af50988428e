// Keeps open pages up to date. In each round, every reply that may have changed is read once, however many pages show
// it, and each page gets all its changes in one message. While no page is open, none of this runs or listens.

import { type IncomingMessage, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { type WebSocket, WebSocketServer } from "ws";
import type { Changes } from "@/lib/model";
import type { OperationName, User } from "@/lib/protocol";
import { LIVE_MESSAGE_BYTES, LIVE_PATH } from "@/lib/protocol/live";
import type { Api } from "../api/perform";
import type { Session } from "../auth/accounts";
import type { Services } from "../services";
import { NewsCollector } from "./news";
import { fromPage, OpenPage } from "./open-page";
import { Pacer } from "./pacer";
import { sessionOf } from "./session-cookie";
import { isReading } from "./sources";
import { Subscriptions } from "./subscription";

/** With the wait for slow replies, a change takes less than a second to reach a page. */
const ROUND_MS = 700;
/** A reply that takes longer, as from a PC that does not answer, follows in a later message. */
const SLOW_REPLY_MS = 200;
/** A round lets agents and other requests have the thread this often. */
const SLICE_MS = 20;
/** A session or the campus's word for a user may run out without any change to the account. */
const RECHECK_MS = 60_000;
/** Hidden tabs have no link, so nobody comes near this. A page that is refused asks over HTTP. */
const PAGES_PER_USER = 64;

export class LivePages {
  private readonly server = new WebSocketServer({
    noServer: true,
    maxPayload: LIVE_MESSAGE_BYTES,
    allowSynchronousEvents: false,
  });
  private readonly pages = new Set<OpenPage>();
  private readonly subscriptions: Subscriptions;
  private readonly pacer = new Pacer();
  private latestTurn: Promise<void> = Promise.resolve();
  private stopListening: (() => void) | undefined;
  private isClosed = false;

  constructor(
    private readonly services: Pick<Services, "loop" | "accounts" | "log">,
    private readonly api: Api,
    private readonly sessionSecret: string,
  ) {
    this.subscriptions = new Subscriptions({ api, logError: (error) => services.log.error(error) });
  }

  /** False for any other WebSocket. */
  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): boolean {
    if (request.url !== LIVE_PATH) return false;
    stream.on("error", () => {});
    this.admit(request, stream, head).catch((error: unknown) => {
      this.services.log.error(error);
      refuse(stream, 503);
    });
    return true;
  }

  close(): void {
    this.isClosed = true;
    for (const page of this.pages) page.end();
  }

  private async admit(request: IncomingMessage, stream: Duplex, head: Buffer): Promise<void> {
    const session = await sessionOf(request, this.sessionSecret);
    const user = await this.services.accounts.userOfSession(session);
    if (!session || !user) return refuse(stream, 401);
    const own = [...this.pages].filter((page) => page.user.name === user.name);
    if (this.isClosed || own.length >= PAGES_PER_USER) return refuse(stream, 503);
    this.server.handleUpgrade(request, stream, head, (socket) =>
      this.open(socket, session, { name: user.name, role: user.role }),
    );
  }

  private open(socket: WebSocket, session: Session, user: User): void {
    const page = new OpenPage(socket, session, user, this.subscriptions);
    this.pages.add(page);
    this.stopListening ??= this.listen();
    // One message at a time, so that a page cannot pile up work.
    let answered = Promise.resolve();
    socket.on("message", (data: Buffer) => {
      socket.pause();
      answered = answered
        .then(() => this.answer(page, data))
        .catch(() => page.end())
        .finally(() => socket.resume());
    });
    socket.on("pong", () => (page.hasAnsweredPing = true));
    socket.on("error", () => {});
    socket.on("close", () => this.forget(page));
    // Its account may have changed while it was being admitted.
    void this.recheck(page).then(() => page.flush());
  }

  private forget(page: OpenPage): void {
    page.end();
    this.pages.delete(page);
    if (this.pages.size > 0) return;
    this.stopListening?.();
    this.stopListening = undefined;
  }

  private async answer(page: OpenPage, data: Buffer): Promise<void> {
    // One page for each turn of the event loop. After a restart they all ask at once, and would hold up everything else.
    await (this.latestTurn = this.latestTurn.then(() => nextTurn()));
    if (!this.pages.has(page)) return;
    const replies = page.receive(fromPage.parse(JSON.parse(data.toString())));
    await untilAllOrSlow(replies);
    page.flush();
    for (const reply of replies) void reply.then(() => page.flush());
  }

  /** Gives a way to stop. */
  private listen(): () => void {
    const { loop, accounts, log } = this.services;
    const news = new NewsCollector();
    const onCommit = (changes: Changes): void => news.noteCommit(changes);
    const onRequest = (name: OperationName, input: object): void => {
      if (!isReading(name)) news.noteRequest(name, input);
    };
    const onAccount = (name: string): void => {
      news.noteAccount(name);
      for (const page of this.pages) if (page.user.name === name) void this.recheck(page);
    };
    loop.on("committed", onCommit);
    this.api.on("performed", onRequest);
    accounts.on("changed", onAccount);
    let round: Promise<void> | undefined;
    const rounds = setInterval(() => {
      round ??= this.round(news)
        .catch((error: unknown) => log.error(error))
        .finally(() => (round = undefined));
    }, ROUND_MS);
    const rechecks = setInterval(() => this.pages.forEach((page) => void this.recheck(page)), RECHECK_MS);
    return () => {
      loop.off("committed", onCommit);
      this.api.off("performed", onRequest);
      accounts.off("changed", onAccount);
      clearInterval(rounds);
      clearInterval(rechecks);
    };
  }

  private async round(collector: NewsCollector): Promise<void> {
    const news = collector.take();
    const { all } = this.subscriptions;
    for (const subscription of all) subscription.hear(news);
    const reads: Promise<void>[] = [];
    await inSlices(all, (subscription) => {
      if (subscription.isDue) reads.push(subscription.update());
    });
    await untilAllOrSlow(reads);
    await inSlices([...this.pages], (page) => {
      page.flush();
      page.checkLink();
    });
    const now = performance.now();
    this.pacer.readSome(all.filter(({ mayWaitUntil, holders }) => mayWaitUntil <= now && holders > 0));
  }

  private async recheck(page: OpenPage): Promise<void> {
    page.checksUnderWay++;
    const user = await this.services.accounts.userOfSession(page.session).catch(() => undefined);
    if (user?.role !== page.user.role) page.end();
    page.checksUnderWay--;
  }
}

async function inSlices<Item>(items: Item[], work: (item: Item) => void): Promise<void> {
  let sliceEndsAt = performance.now() + SLICE_MS;
  for (const item of items) {
    work(item);
    if (performance.now() < sliceEndsAt) continue;
    await nextTurn();
    sliceEndsAt = performance.now() + SLICE_MS;
  }
}

function untilAllOrSlow(replies: Promise<void>[]): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, SLOW_REPLY_MS);
    void Promise.all(replies).then(() => resolve(clearTimeout(timer)));
  });
}

function refuse(stream: Duplex, status: number): void {
  stream.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nconnection: close\r\n\r\n`, () => stream.destroy());
}
