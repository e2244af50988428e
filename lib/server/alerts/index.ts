import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { type AlertLimits, areEqual, type Instant, messageOf, USUAL_ALERT_LIMITS } from "@/lib/model";
import type { Services } from "../services";
import { type Message, messageAbout, testMessage } from "./message";
import { Certificates, Disks } from "./readings";
import { findTroubles, type Trouble } from "./troubles";
import { postToWebhook, WHOSE_WEBHOOK } from "./webhook";

type Parts = Pick<Services, "store" | "loop" | "cipher" | "mailer" | "backups" | "dataFolder" | "log">;

export interface AlertSettings {
  emails: string[];
  /** `address` is encrypted. */
  webhook: { host: string; address: string } | null;
  limits: AlertLimits;
}

export interface OpenTrouble extends Trouble {
  since: Instant;
  /** The ids of the recipients who have had it. */
  toldTo: string[];
}

interface Recipient {
  id: string;
  name: string;
  send(message: Message): Promise<void>;
}

export interface Delivery {
  to: string;
  fault: string | null;
}

const STOPPING_MS = 3_000;
const FIRST_RETRY_MS = 30_000;
const LONGEST_RETRY_MS = 15 * 60_000;

/** Looks for trouble, and tells each recipient of each cause once. Who has been told is stored, so a restart repeats nothing. */
export class Alerts {
  settings: AlertSettings = { emails: [], webhook: null, limits: USUAL_ALERT_LIMITS };
  troubles: OpenTrouble[] = [];
  private readonly failures = new Map<string, { fault: string; waitMs: number; retryAt: Instant }>();
  /** The recipients to whom a message is on its way. */
  private readonly sending = new Set<string>();
  private readonly inTurn = pLimit(1);
  private readonly certificates: Certificates;
  private readonly disks: Disks;

  constructor(
    private readonly parts: Parts,
    certificateFile: string | undefined,
  ) {
    this.certificates = new Certificates(certificateFile);
    this.disks = new Disks(parts.dataFolder, parts.backups.folder.path);
  }

  async resume(): Promise<void> {
    const { store } = this.parts;
    this.settings = { ...this.settings, ...(await store.findPortalRecord("alertSettings")) };
    this.troubles = ((await store.findPortalRecord("troubles")) as OpenTrouble[] | undefined) ?? [];
  }

  /** Waits a little for messages that are on their way, since one that arrived unrecorded would be sent again. */
  async stop(): Promise<void> {
    for (const end = Date.now() + STOPPING_MS; this.sending.size > 0 && Date.now() < end;) await sleep(20);
  }

  /** The change may have mended a delivery, so none waits any longer to be tried again. */
  async change(settings: AlertSettings): Promise<void> {
    await this.parts.store.savePortalRecord("alertSettings", settings);
    this.settings = settings;
    this.failures.clear();
  }

  /** Brings the list of troubles up to date. */
  async look(now: Instant): Promise<void> {
    const { loop, backups } = this.parts;
    const disks = await this.disks.read();
    const certificates = await this.certificates.read(loop.pool);
    await this.changeTroubles((before) => {
      const known = new Set(before.map(({ id }) => id));
      const { limits } = this.settings;
      const found = findTroubles({ pool: loop.pool, disks, certificates, backups: backups.state, limits, known, now });
      return found.map((trouble) => {
        const old = before.find(({ id }) => id === trouble.id);
        if (!old) this.parts.log.warn({ trouble: trouble.id }, trouble.cause);
        return { ...trouble, since: old?.since ?? now, toldTo: old?.toldTo ?? [] };
      });
    });
  }

  /** Sends each recipient one message, of all that they have yet to hear. One that fails or hangs holds up no other. */
  async tell(now: Instant): Promise<void> {
    await Promise.all(this.recipients().map((recipient) => this.tellOne(recipient, now)));
  }

  test(admin: string): Promise<Delivery[]> {
    return Promise.all(
      this.recipients().map(async (recipient) => ({
        to: recipient.name,
        fault: await recipient.send(testMessage(admin)).then(() => null, messageOf),
      })),
    );
  }

  namesOfTold({ toldTo }: OpenTrouble): string[] {
    return this.recipients().flatMap(({ id, name }) => (toldTo.includes(id) ? name : []));
  }

  failedDeliveries(): Delivery[] {
    return this.recipients().flatMap(({ id, name }) => {
      const failure = this.failures.get(id);
      return failure ? { to: name, fault: failure.fault } : [];
    });
  }

  private async tellOne(recipient: Recipient, now: Instant): Promise<void> {
    const { id, name } = recipient;
    const news = this.troubles.filter(({ toldTo }) => !toldTo.includes(id));
    if (news.length === 0) return void this.failures.delete(id);
    const failure = this.failures.get(id);
    if (this.sending.has(id) || (failure && now < failure.retryAt)) return;
    this.sending.add(id);
    try {
      await recipient.send(messageAbout(news));
      this.failures.delete(id);
      const wasSent = (trouble: OpenTrouble): boolean =>
        news.some((sent) => sent.id === trouble.id && sent.since === trouble.since);
      await this.changeTroubles((all) =>
        all.map((each) => (wasSent(each) ? { ...each, toldTo: [...each.toldTo, id] } : each)),
      );
    } catch (error) {
      const waitMs = failure ? Math.min(2 * failure.waitMs, LONGEST_RETRY_MS) : FIRST_RETRY_MS;
      this.failures.set(id, { fault: messageOf(error), waitMs, retryAt: now + waitMs });
      this.parts.log.warn(`An alert could not be sent to ${name}, and will be tried again. ${messageOf(error)}`);
    } finally {
      this.sending.delete(id);
    }
  }

  /** New wording alone, such as a disk's latest figure, is not worth a write. */
  private changeTroubles(change: (before: OpenTrouble[]) => OpenTrouble[]): Promise<void> {
    const essence = (): unknown => this.troubles.map(({ id, toldTo }) => [id, toldTo]);
    return this.inTurn(async () => {
      const before = essence();
      this.troubles = change(this.troubles);
      if (!areEqual(before, essence())) await this.parts.store.savePortalRecord("troubles", this.troubles);
    });
  }

  private recipients(): Recipient[] {
    const { mailer, cipher } = this.parts;
    const { emails, webhook } = this.settings;
    const byMail = emails.map((address): Recipient => ({
      id: address,
      name: address,
      send: ({ subject, paragraphs }) => mailer.sendOrThrow(address, subject, paragraphs.join("\n\n")),
    }));
    if (!webhook) return byMail;
    const address = cipher.decrypt(webhook.address, WHOSE_WEBHOOK);
    const send = async (message: Message): Promise<void> => {
      if (!address)
        throw new Error("Its address was encrypted with a secret.key that this portal does not have. Enter it again.");
      await postToWebhook(new URL(address), message);
    };
    // The same address, entered again, is the same recipient.
    const id = createHash("sha256")
      .update(address ?? "")
      .digest("hex")
      .slice(0, 8);
    return [...byMail, { id, name: `the webhook at ${webhook.host}`, send }];
  }
}
