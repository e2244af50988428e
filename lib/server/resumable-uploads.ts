import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { FileStore } from "@tus/file-store";
import { Server } from "@tus/server";
import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import { type Blob, Blobs } from "@/lib/blobs";
import { formatBytes, LIMITS, Refusal } from "@/lib/model";
import { UPLOADS_ROOT } from "@/lib/protocol";
import { hashOfSecret } from "./auth/secrets";

const LIFE_MS = 7 * 24 * 3_600_000;

/** An upload's id starts with this, so that only its own user can reach it. */
const prefixOf = (user: string): string => hashOfSecret(user).slice(0, 32);

/** Uploads in the tus protocol. Their parts are on the disk, so one carries on after a restart of the portal too. */
export class ResumableUploads {
  private readonly datastore: FileStore;
  private readonly server: Server;
  private readonly users = new WeakMap<Request, string>();
  /** For a caller whose reply was lost, and who asks again. */
  private readonly finished = new LRUCache<string, Promise<Blob>>({ max: 1_000 });

  constructor(
    private readonly directory: string,
    private readonly blobs: Blobs,
    log: Logger,
  ) {
    this.datastore = new FileStore({ directory, expirationPeriodInMilliseconds: LIFE_MS });
    this.server = new Server({
      path: UPLOADS_ROOT,
      datastore: this.datastore,
      maxSize: LIMITS.fileBytes,
      relativeLocation: true,
      allowedOrigins: [],
      namingFunction: (request) => prefixOf(this.users.get(request) ?? "") + randomBytes(16).toString("hex"),
      onResponseError(_, error) {
        if ("status_code" in error) return undefined;
        log.error(error);
        return { status_code: 500, body: "The portal went wrong. Its log has the cause." };
      },
    });
  }

  handle(request: Request, user: string): Promise<Response> {
    if (request.method !== "POST") checkOwn(user, request.url.slice(request.url.lastIndexOf("/") + 1));
    this.users.set(request, user);
    return this.server.handleWeb(request);
  }

  finish(user: string, id: string): Promise<Blob> {
    checkOwn(user, id);
    const finishing = this.finished.get(id) ?? this.adopt(id);
    this.finished.set(id, finishing);
    finishing.catch(() => this.finished.delete(id));
    return finishing;
  }

  dropExpired(): Promise<number> {
    return this.datastore.deleteExpired();
  }

  private async adopt(id: string): Promise<Blob> {
    const upload = await this.datastore.getUpload(id).catch(() => undefined);
    if (!upload) throw noSuchUpload();
    if (upload.offset !== upload.size)
      throw new Refusal("conflict", `Only ${formatBytes(upload.offset)} of the upload has arrived.`);
    const blob = await this.blobs.adopt(join(this.directory, id));
    await this.datastore.configstore.delete(id);
    return blob;
  }
}

const noSuchUpload = (): Refusal => new Refusal("not-found", "There is no such upload.");

function checkOwn(user: string, id: string): void {
  if (!/^[0-9a-f]{64}$/.test(id) || !id.startsWith(prefixOf(user))) throw noSuchUpload();
}
