import { randomUUID } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import {
  DeleteObjectCommand,
  GetObjectCommand,
  HeadObjectCommand,
  ListObjectsV2Command,
  paginateListObjectsV2,
  S3Client,
  S3ServiceException,
} from "@aws-sdk/client-s3";
import { Upload } from "@aws-sdk/lib-storage";
import { baseName, messageOf, Refusal } from "@/lib/model";
import type { BucketSettings } from "./bucket-settings";
import { FILE_NAME, relativePathOf, type Backend, type StoredBlob } from "./backend";

const PAST_THE_END = 416;
const MOST_PARTS = 10_000;
const LEAST_PART_BYTES = 8 * 1024 ** 2;

export class BucketBackend implements Backend {
  readonly place: string;
  private readonly client: S3Client;

  private constructor(
    private readonly settings: BucketSettings,
    readonly incoming: string,
  ) {
    const { endpoint, bucket, prefix, region, accessKeyId, secretAccessKey } = settings;
    this.place = `${endpoint}/${bucket}/${prefix}`;
    // Whatever is left unsaid, the client looks for in the user's files or at a cloud's metadata address.
    this.client = new S3Client({
      endpoint,
      region,
      credentials: { accessKeyId, secretAccessKey },
      defaultsMode: "standard",
      forcePathStyle: true,
      // Many servers lack these, and files have a hash of their own.
      requestChecksumCalculation: "WHEN_REQUIRED",
      responseChecksumValidation: "WHEN_REQUIRED",
      // A download holds its socket for as long as its reader takes, so a limit would let slow readers stop the rest.
      requestHandler: {
        connectionTimeout: 10_000,
        socketTimeout: 300_000,
        httpAgent: { maxSockets: Infinity },
        httpsAgent: { maxSockets: Infinity },
      },
    });
  }

  /** Fails unless the bucket can be listed with these keys. */
  static async open(settings: BucketSettings, incoming: string): Promise<BucketBackend> {
    const backend = new BucketBackend(settings, incoming);
    const request = new ListObjectsV2Command({ Bucket: settings.bucket, Prefix: settings.prefix, MaxKeys: 1 });
    await backend.client.send(request).catch((error: unknown) => {
      throw new Error(`Cannot use the bucket at ${backend.place}: ${causeOf(error)}`);
    });
    return backend;
  }

  async take(draft: string, name: string): Promise<void> {
    const partSize = Math.max(LEAST_PART_BYTES, Math.ceil((await stat(draft)).size / MOST_PARTS));
    const params = { ...this.objectOf(name), Body: createReadStream(draft) };
    await new Upload({ client: this.client, params, partSize, queueSize: 2 })
      .done()
      .catch(refuse)
      .finally(() => params.Body.destroy());
    await rm(draft);
  }

  read(name: string, range?: { from: number; length: number }): Promise<Readable> {
    const Range = range && `bytes=${range.from}-${range.from + range.length - 1}`;
    return this.client.send(new GetObjectCommand({ ...this.objectOf(name), Range })).then(
      ({ Body }) => Body as Readable,
      (error: unknown) => (statusOf(error) === PAST_THE_END ? Readable.from([]) : refuse(error)),
    );
  }

  async readWhole(name: string): Promise<Buffer> {
    return buffer(await this.read(name));
  }

  sizeOf(name: string): Promise<number | undefined> {
    return this.client.send(new HeadObjectCommand(this.objectOf(name))).then(
      ({ ContentLength = 0 }) => ContentLength,
      (error: unknown) => (statusOf(error) === 404 ? undefined : refuse(error)),
    );
  }

  async withLocalCopy<Result>(name: string, use: (path: string) => Promise<Result>): Promise<Result> {
    const copy = join(this.incoming, randomUUID());
    try {
      await pipeline(await this.read(name), createWriteStream(copy, { mode: 0o600 }));
      return await use(copy);
    } finally {
      await rm(copy, { force: true });
    }
  }

  async *list(): AsyncGenerator<StoredBlob> {
    const { bucket: Bucket, prefix: Prefix } = this.settings;
    for await (const { Contents = [] } of paginateListObjectsV2({ client: this.client }, { Bucket, Prefix })) {
      for (const { Key = "", Size = 0 } of Contents) {
        const name = baseName(Key);
        // Another pool may have a longer prefix in the same bucket.
        if (FILE_NAME.test(name) && Key === this.objectOf(name).Key) yield { name, sizeBytes: Size };
      }
    }
  }

  async remove(name: string): Promise<void> {
    await this.client.send(new DeleteObjectCommand(this.objectOf(name))).catch(refuse);
  }

  private objectOf(name: string): { Bucket: string; Key: string } {
    return { Bucket: this.settings.bucket, Key: this.settings.prefix + relativePathOf(name) };
  }
}

const statusOf = (error: unknown): number | undefined =>
  error instanceof S3ServiceException ? error.$metadata.httpStatusCode : undefined;

/** Only the error's name and status, since the rest of it can repeat a key. */
const causeOf = (error: unknown): string =>
  error instanceof S3ServiceException
    ? `it answered ${statusOf(error)} ${error.name}`
    : messageOf(error) || "the connection was refused";

function refuse(error: unknown): never {
  const cause = causeOf(error);
  if (statusOf(error) === 507 || /Quota|StorageFull/.test(cause))
    throw new Refusal("no-space", `The pool's file store is full (${cause}). Tell an admin.`);
  if (statusOf(error) === 404) throw new Error(`The pool's file store lacks a file or its bucket (${cause}).`);
  throw new Refusal("busy", `The pool's file store is not working (${cause}).`);
}
