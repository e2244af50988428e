import { createTransport, type Transporter } from "nodemailer";
import pLimit from "p-limit";
import { describeCounts, isLoopbackHost, isMailAddress, jobIdOf, type MailRecord, messageOf } from "@/lib/model";
import type { Services } from "../services";

export interface MailSettings {
  /** Such as `smtp://mail.example.edu:587`. */
  smtpUrl: string;
  from: string;
  /** Makes an address of a user's name, for those who have none. */
  domain?: string;
}

const RETRY_MS = 60_000;

/** By itself, the mail library would send the password in the clear to a server that offers no STARTTLS. */
export function transportFor({ smtpUrl }: MailSettings): Transporter {
  if (!URL.canParse(smtpUrl))
    throw new Error(
      "GLEANER_SMTP_URL must be like smtp://USER:PASSWORD@HOST:587, with # / ? in a password as %23 %2F %3F.",
    );
  const url = new URL(smtpUrl);
  if (url.username && !isLoopbackHost(url.hostname)) url.searchParams.set("requireTLS", "true");
  return createTransport(url.href);
}

/** Sends the messages that commits have left owing. Without settings it drops them. */
export class Mailer {
  private readonly transport;
  private readonly inTurn = pLimit(1);
  private retry: NodeJS.Timeout | undefined;

  constructor(
    private readonly services: Pick<Services, "loop" | "store" | "log">,
    private readonly settings: MailSettings | undefined,
  ) {
    this.transport = settings && transportFor(settings);
    services.loop.on("committed", ({ mails }) => mails.length > 0 && this.flush());
    this.flush();
  }

  get isSetUp(): boolean {
    return this.settings !== undefined;
  }

  /** Does nothing for a user who has no address. Throws if it is worth trying again. */
  async sendTo(user: string, subject: string, text: string): Promise<void> {
    const address = await this.addressOf(user);
    if (address) await this.deliver(address, subject, text);
  }

  /** Throws whatever keeps the message from being taken, for a sender who must know. */
  async sendOrThrow(address: string, subject: string, text: string): Promise<void> {
    if (!this.transport) throw new Error("The portal has no mail server. Start it with GLEANER_SMTP_URL.");
    await this.transport.sendMail({ from: this.settings?.from, to: { name: "", address }, subject, text });
  }

  /** Why this user's batch would get no mail, if it would get none. */
  async obstacleFor(owner: string, to: string | undefined): Promise<string | undefined> {
    if (!this.settings) return "the pool sends no e-mail, because its admin has not set GLEANER_SMTP_URL";
    return (to ?? (await this.addressOf(owner)))
      ? undefined
      : "the pool knows no e-mail address for you; add notify_user";
  }

  private flush(): void {
    clearTimeout(this.retry);
    this.inTurn(() => this.sendOwed()).catch((error: unknown) => {
      this.services.log.warn(`Mail could not be sent, and will be tried again: ${messageOf(error)}`);
      this.retry = setTimeout(() => this.flush(), RETRY_MS).unref();
    });
  }

  private async sendOwed(): Promise<void> {
    const { store } = this.services;
    for (let owed = await store.owedMails(); owed.length > 0; owed = await store.owedMails()) {
      for (const mail of owed) {
        await this.send(mail);
        await store.dropMail(mail.id);
      }
    }
  }

  private async send({ batchId, to, occasion }: MailRecord): Promise<void> {
    const batch = await this.services.store.findBatch(batchId);
    const address = batch && (to ?? (await this.addressOf(batch.owner)));
    if (!batch || !address) return;
    const troubled = await this.services.store.listJobs({ batchId, states: ["failed", "held"], limit: 5 });
    const reasons = troubled
      .flatMap(({ jobs }) => jobs)
      .map((job) => `${jobIdOf(job)} ${job.status.state}: ${"reason" in job.status ? job.status.reason : ""}`);
    await this.deliver(
      address,
      `Batch ${batch.id} (${batch.name}) ${occasion === "finished" ? "has finished" : "needs attention"}`,
      [
        `Batch ${batch.id} of ${batch.owner}: ${describeCounts(batch.counts)}.`,
        ...reasons,
        ...(batch.memo.losing ? [batch.memo.losing.advice] : []),
        "",
        `To bring its outputs: gleaner fetch ${batch.id}`,
      ].join("\n"),
    );
  }

  private async deliver(address: string, subject: string, text: string): Promise<void> {
    try {
      if (this.transport) await this.sendOrThrow(address, subject, text);
    } catch (error) {
      // A message that the server will never take must not hold up the rest. Trouble with TLS or the password can be mended.
      const { responseCode = 0, code = "" } = error as { responseCode?: number; code?: string };
      if (responseCode < 500 || ["ETLS", "EAUTH"].includes(code)) throw error;
      this.services.log.warn(`The mail "${subject}" was refused: ${messageOf(error)}`);
    }
  }

  private async addressOf(name: string): Promise<string | undefined> {
    const email = (await this.services.store.findUser(name))?.email;
    return email ?? (isMailAddress(name) ? name : this.settings?.domain && `${name}@${this.settings.domain}`);
  }
}
