// What the checks for trouble need from outside the pool's own state.

import { X509Certificate } from "node:crypto";
import { readFile, stat, statfs } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Pool } from "@/lib/engine";
import type { Certificate, Disk } from "./troubles";

const FILE_SERVER_MS = 3_000;

/** A folder that is not there yet counts as being on the same disk, since it will most likely be made there. */
export async function areOnOneDisk(one: string, other: string): Promise<boolean> {
  return Promise.all([stat(one), stat(other)]).then(
    ([first, second]) => first.dev === second.dev,
    () => true,
  );
}

async function readDisk(use: Disk["use"], folder: string): Promise<Disk> {
  const { blocks, bfree, bavail, bsize } = await statfs(folder);
  return { use, folder, usedBytes: (blocks - bfree) * bsize, freeBytes: bavail * bsize };
}

/** The backup folder may be on a file server that hangs. That must neither hold up the other checks nor use up Node's few threads. */
export class Disks {
  private ofBackups: Disk[] = [];
  private reading: Promise<void> | undefined;

  constructor(
    private readonly dataFolder: string,
    private readonly backupFolder: string,
  ) {}

  async read(): Promise<Disk[]> {
    this.reading ??= this.readBackups().finally(() => (this.reading = undefined));
    await Promise.race([this.reading, sleep(FILE_SERVER_MS, undefined, { ref: false })]);
    return [await readDisk("data", this.dataFolder), ...this.ofBackups];
  }

  private async readBackups(): Promise<void> {
    if (await areOnOneDisk(this.dataFolder, this.backupFolder)) this.ofBackups = [];
    else
      this.ofBackups = await readDisk("backups", this.backupFolder).then(
        (disk) => [disk],
        () => this.ofBackups,
      );
  }
}

/** A chain ends with the first of its certificates to do so. */
function endOf(pem: string): number | undefined {
  const ends = (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).flatMap((one) => {
    try {
      return Date.parse(new X509Certificate(one).validTo);
    } catch {
      return []; // Whatever uses the certificate says what is wrong with it.
    }
  });
  return ends.length > 0 ? Math.min(...ends) : undefined;
}

export class Certificates {
  /** It is remembered, because the portal goes on with the certificate that it has while the file cannot be read. */
  private ownEndsAt: number | undefined;

  constructor(private readonly ownFile: string | undefined) {}

  async read(pool: Pool): Promise<Certificate[]> {
    if (this.ownFile) this.ownEndsAt = endOf(await readFile(this.ownFile, "utf8").catch(() => "")) ?? this.ownEndsAt;
    const ofSites = [...pool.sites.values()]
      .filter(({ record }) => record.settings.isEnabled)
      .map(({ record }) => ({ site: record.name, endsAt: endOf(record.secrets.certificate ?? "") }));
    return [{ site: null, endsAt: this.ownEndsAt }, ...ofSites].filter(
      (each): each is Certificate => each.endsAt !== undefined,
    );
  }
}
