import { type Credential, isEncrypted, type RoomRecord, type SiteRecord } from "@/lib/model";
import type { AlertSettings } from "../alerts";
import { WHOSE_WEBHOOK } from "../alerts/webhook";
import type { Cipher } from "./cipher";
import { whoseCredential } from "./credentials";
import { whoseOf } from "./user-secrets";

const SECRET_WORDS: Partial<Record<string, string>> = { sshKey: "ssh key", certificate: "certificate", token: "token" };

/** Looks through a backup's rows as they pass, for the secrets that must be entered again because their key is not here. */
export class UnreadableSecrets {
  private readonly found: string[] = [];
  private readonly openBatches = new Map<number, string>();

  constructor(private readonly cipher: Cipher | undefined) {}

  get descriptions(): string[] {
    return this.found;
  }

  /** Tables come in alphabetical order, so a batch comes before its template. */
  look(table: string, lines: string): void {
    const rows = <Row>(): Row[] =>
      lines
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line) as Row);
    if (table === "Site") for (const site of rows<SiteRecord>()) this.lookAtSite(site);
    if (table === "Room") for (const room of rows<RoomRecord>()) this.lookAtRoom(room);
    if (table === "Credential") for (const row of rows<Credential & { owner: string }>()) this.lookAtCredential(row);
    if (table === "PortalRecord")
      for (const { value } of rows<{ value: Partial<AlertSettings> }>()) this.lookAtAlerts(value);
    if (table === "Batch")
      for (const { id, owner, finishedAt } of rows<{ id: number; owner: string; finishedAt: string | null }>())
        if (finishedAt === null) this.openBatches.set(id, owner);
    if (table === "BatchTemplate")
      for (const { batchId, template } of rows<{
        batchId: number;
        template: { environment?: Record<string, string> };
      }>())
        this.lookAtBatch(batchId, template.environment ?? {});
  }

  private lookAtSite({ name, secrets }: SiteRecord): void {
    for (const [kind, text] of Object.entries(secrets))
      if (this.isUnreadable(text, `site ${name}`))
        this.found.push(
          `The ${SECRET_WORDS[kind] ?? kind} of the site ${name}: give it on the site's page, or to gleaner site set ${name}`,
        );
  }

  private lookAtRoom({ name, timetable: { feed }, isRemoved }: RoomRecord): void {
    if (feed && !isRemoved && this.isUnreadable(feed.url, `room ${name}`))
      this.found.push(`The address of the timetable feed of the room ${name}: give it on the room's page`);
  }

  private lookAtAlerts({ webhook }: Partial<AlertSettings>): void {
    if (webhook && this.isUnreadable(webhook.address, WHOSE_WEBHOOK))
      this.found.push(`The address of the webhook at ${webhook.host}: give it on the Alerts page`);
  }

  private lookAtCredential({ owner, address, secret }: Credential & { owner: string }): void {
    if (this.isUnreadable(secret, whoseCredential(owner, address)))
      this.found.push(`The credential of ${owner} for ${address}: they must give it again on their Account page`);
  }

  private lookAtBatch(id: number, environment: Record<string, string>): void {
    const owner = this.openBatches.get(id);
    if (owner === undefined) return;
    const names = Object.keys(environment).filter((name) => this.isUnreadable(environment[name] ?? "", whoseOf(owner)));
    if (names.length > 0)
      this.found.push(`${names.join(", ")} in batch ${id}: its jobs will be held, and ${owner} must submit them again`);
  }

  private isUnreadable(text: string, whose: string): boolean {
    return isEncrypted(text) && this.cipher?.decrypt(text, whose) === undefined;
  }
}
