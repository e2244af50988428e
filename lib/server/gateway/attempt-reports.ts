import { text } from "node:stream/consumers";
import pLimit from "p-limit";
import { hasWorkBehind, onAttemptEnded, onCheckpoint, type Sender } from "@/lib/engine";
import { checkpointsOf, formatBytes, invalid, LIMITS, messageOf, type Product } from "@/lib/model";
import { type AttemptReport, attemptReport, type FromAgent, LONG_MESSAGE_CHARACTERS } from "@/lib/protocol";
import { parseWith } from "../http/json";
import type { Services } from "../services";
import type { Deliveries } from "./deliveries";

type Uploaded = Extract<FromAgent, { type: "uploaded" }>;

/** Takes agents' results and checkpoints. Whatever is wrong with one concerns only its attempt, and never the link. */
export class AttemptReports {
  /** A long report is committed before the next is read, so that neither the memory nor one commit holds several. */
  private readonly longOnes = pLimit(1);
  /** By attempt, its last report that waits behind a long one. A checkpoint must not be overtaken by the attempt's end. */
  private readonly waiting = new Map<string, Promise<void>>();

  constructor(
    private readonly services: Pick<Services, "loop" | "blobs" | "log">,
    private readonly deliveries: Deliveries,
    /** Asks the agent to send an attempt's files and report again. */
    private readonly askAgain: (sender: Sender, id: string) => void,
  ) {}

  receive(sender: Sender, report: AttemptReport | Uploaded, characters: number): void {
    const { id } = report;
    if (report.type === "uploaded") return this.inTurn(sender, id, () => this.takeUploaded(sender, report));
    if (characters < LONG_MESSAGE_CHARACTERS && !this.waiting.has(id)) this.take(sender, report);
    else this.inTurn(sender, id, () => this.take(sender, report));
  }

  /** Its agent would send a result that is refused for ever, so the attempt ends, and the job is tried again. */
  refuse(sender: Sender, id: string, error: unknown): void {
    const reason = `The portal could not take what its machine sent: ${messageOf(error).slice(0, 500)}`;
    this.services.log.warn({ machine: sender.machine, attempt: id }, reason);
    this.services.loop.post((pool, now) =>
      onAttemptEnded(pool, { ...sender, id, end: { kind: "fault", reason } }, now),
    );
  }

  private inTurn(sender: Sender, id: string, take: () => Promise<void> | void): void {
    const turn = this.longOnes(async () => {
      try {
        await take();
      } catch (error) {
        this.refuse(sender, id, error);
      }
      await this.services.loop.run(() => {});
    })
      .catch((error: unknown) => this.services.log.error(error))
      .finally(() => this.waiting.get(id) === turn && this.waiting.delete(id));
    this.waiting.set(id, turn);
  }

  private async takeUploaded(sender: Sender, { id, hash }: Uploaded): Promise<void> {
    const { pool } = this.services.loop;
    const attempt = pool.attemptOn(pool.machineOf(sender), id);
    // It is acknowledged as any late result is, whatever it says.
    if (!attempt) return this.take(sender, { type: "ended", id, end: { kind: "fault", reason: "It came too late" } });
    const sizeBytes = this.deliveries.sizeOf(attempt, hash);
    if (sizeBytes === undefined) return this.askAgain(sender, id);
    if (sizeBytes > LIMITS.agentMessageBytes)
      throw invalid(`The report is larger than ${formatBytes(LIMITS.agentMessageBytes)}.`);
    const report = parseWith(attemptReport, JSON.parse(await text(this.services.blobs.read(hash))));
    if (report.id !== id) throw invalid("The report is about another attempt.");
    this.take(sender, report);
  }

  private take(sender: Sender, report: AttemptReport): void {
    const { loop } = this.services;
    const isSnapshot = report.type === "checkpoint" && report.snapshot !== undefined;
    if (!this.hasFiles(sender, report.id, productsIn(report), isSnapshot)) return this.askAgain(sender, report.id);
    const attempt = loop.pool.attemptOn(loop.pool.machineOf(sender), report.id);
    // Adding to a copy of the message would be tens of times slower.
    if (report.type === "ended")
      return loop[attempt && hasWorkBehind(attempt) ? "mention" : "post"]((pool, now) =>
        onAttemptEnded(pool, Object.assign(report, sender), now),
      );
    this.deliveries.supersede(attempt, report.products);
    loop.post((pool, now) => onCheckpoint(pool, Object.assign(report, sender), now));
  }

  private hasFiles(sender: Sender, id: string, products: Product[], isSnapshot: boolean): boolean {
    const { pool } = this.services.loop;
    const attempt = pool.attemptOn(pool.machineOf(sender), id);
    if (!attempt) return true;
    if (attempt.job.batch.record.part && products.some(({ content }) => content))
      throw invalid("A workflow's outputs must be uploaded.");
    // A snapshot need not send again what the job's earlier ones hold, wherever those were taken.
    const kept = isSnapshot ? checkpointsOf(attempt.job.record).flatMap((each) => each.products) : [];
    const sizes = new Map(kept.map(({ hash, sizeBytes }) => [hash, sizeBytes]));
    const isThere = (product: Product): boolean =>
      sizes.get(product.hash) === product.sizeBytes || this.deliveries.has(attempt, product);
    const absent = products.filter((product) => !isThere(product));
    if (absent.some(({ content }) => content !== undefined)) throw invalid("An output does not match its hash.");
    return absent.length === 0;
  }
}

function productsIn(report: AttemptReport): Product[] {
  if (report.type === "checkpoint") return report.products;
  return report.end.kind === "exited" ? report.end.products : [];
}
