import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CreateBucketCommand, S3Client } from "@aws-sdk/client-s3";
import { freePorts } from "./free-ports";
import { findProgram } from "./programs.mjs";

export interface SeaweedFs {
  /** Starts the server, which then prints `SEAWEEDFS_READY`. */
  command: string[];
  /** Once it runs. */
  createBucket(): Promise<void>;
  /** The variables that keep a pool's files under this prefix. */
  environmentOf(prefix: string): Record<string, string>;
  /** Removes the sockets that it makes outside its folder. */
  tidyUp(): void;
}

export const SEAWEEDFS_READY = /Start Seaweed S3 API Server/;

const KEYS = { accessKeyId: "gleaner-access-key", secretAccessKey: "gleaner-secret-of-the-bucket" };
const BUCKET = "pools";
const PARTS = ["s3", "master", "volume", "filer"];

/** An S3 server in an empty folder. It listens only on loopback, and reports to nobody. */
export async function initSeaweedFs(folder: string): Promise<SeaweedFs> {
  const weed = findProgram("weed");
  if (!weed) throw new Error("SeaweedFS is not installed.");
  mkdirSync(folder, { recursive: true });
  const credentials = [{ accessKey: KEYS.accessKeyId, secretKey: KEYS.secretAccessKey }];
  const identities = [{ name: "gleaner", credentials, actions: ["Admin", "Read", "Write", "List"] }];
  writeFileSync(join(folder, "s3.json"), JSON.stringify({ identities }));
  const portFlags = PARTS.flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
  const ports = await freePorts(portFlags.length);
  const settings = {
    dir: folder,
    ip: "127.0.0.1",
    "ip.bind": "127.0.0.1",
    "master.telemetry": false,
    "master.electionTimeout": "100ms",
    "master.heartbeatInterval": "50ms",
    "master.volumeSizeLimitMB": 256,
    "volume.max": 20,
    "volume.minFreeSpace": "100MiB",
    "volume.preStopSeconds": 0,
    "filer.localSocket": join(folder, "filer.socket"),
    s3: true,
    "s3.config": join(folder, "s3.json"),
    "s3.localSocket": join(folder, "s3.socket"),
    "s3.port.iceberg": 0,
    ...Object.fromEntries(portFlags.map((flag, at) => [flag, ports[at]])),
  };
  const endpoint = `http://127.0.0.1:${ports[0]}`;
  return {
    command: [weed, "server", ...Object.entries(settings).map(([flag, value]) => `-${flag}=${String(value)}`)],
    async createBucket() {
      const settings = { endpoint, region: "us-east-1", credentials: KEYS, forcePathStyle: true, maxAttempts: 10 };
      await new S3Client({ ...settings, defaultsMode: "standard" }).send(new CreateBucketCommand({ Bucket: BUCKET }));
    },
    tidyUp() {
      for (const [at, part] of PARTS.entries())
        rmSync(`/tmp/seaweedfs-${part}-grpc-${ports[2 * at + 1]}.sock`, { force: true });
    },
    environmentOf: (prefix) => ({
      GLEANER_S3_URL: `${endpoint}/${BUCKET}/${prefix}`,
      GLEANER_S3_ACCESS_KEY_ID: KEYS.accessKeyId,
      GLEANER_S3_SECRET_ACCESS_KEY: KEYS.secretAccessKey,
    }),
  };
}
