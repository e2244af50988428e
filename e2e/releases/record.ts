// `npm run record-release` keeps what this version stores and says, for every later version to be tested against.
// It needs root, and the programs that the tests of software, images, snapshots and MATLAB need.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir, networkInterfaces } from "node:os";
import { basename, join } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
import { VERSION } from "@/lib/protocol";
import { run, ThrowawayPool } from "@/scripts/throwaway-pool";
import { ROOT } from "../testing/folders";
import { PASSWORD } from "../testing/pool";
import { converse } from "./conversation";
import * as settings from "./settings";
import * as work from "./work";

const WITH_AGENT = [
  work.runBatch,
  work.correctBatch,
  work.correctWorkflow,
  work.runShortJobs,
  work.correctMatlabRun,
  work.buildSoftware,
  work.putDataSet,
  work.pullImage,
  work.takeSnapshot,
  work.deleteBatch,
];
const WITHOUT_AGENT = [work.holdLargeBatch, work.holdInSharedFolder, work.queueLastBatch];
/** These are worked out when they are read, so a later version may give others. */
const NOT_STORED = ["description", "advice", "etag"];

/** Gives the paths whose answers must stay. */
async function fill(pool) {
  const paths = ["/batches", "/jobs?limit=8"];
  const take = async (steps) => {
    for (const step of steps) paths.push(...(await step(pool)));
  };
  await pool.user("researcher", PASSWORD);
  await take([settings.setUpRooms, settings.setUpPool, settings.setUpAccount]);
  pool.useCriu();
  const agent = await pool.agent("lab", "pc", "--cpus", "1");
  await take(WITH_AGENT);
  process.kill(agent);
  await work.until(async () => (await pool.api.call("getMachine", { machine: "pc" })).link !== "online");
  await take(WITHOUT_AGENT);
  // A file is now kept only if something that is stored refers to it.
  await pool.api.call("purgeUploads", {});
  await pool.api.call("tidyStorage", {});
  const today = new Date().toISOString().slice(0, 10);
  return [...paths, `/usage?from=${today}&to=${today}`];
}

/** Gives the replies that are JSON, and the hashes of those that are files. */
async function readBack({ url, token }, paths) {
  const answers = {};
  const downloads = {};
  for (const path of paths) {
    const reply = await fetch(`${url}/api/v1${path}`, { headers: { authorization: `Bearer ${token}` } });
    const bytes = Buffer.from(await reply.arrayBuffer());
    if (!reply.ok) throw new Error(`${path}: ${bytes}`);
    if (reply.headers.get("content-type").includes("json"))
      answers[path] = JSON.parse(bytes, (name, value) => (NOT_STORED.includes(name) ? undefined : value));
    else downloads[path] = createHash("sha256").update(bytes).digest("hex");
  }
  return { answers, downloads };
}

async function record(pool) {
  await pool.serve();
  const paths = await fill(pool);
  await pool.cli("backup", "backup.tar");
  const data = join(pool.folder, "data");
  const stored = {
    token: pool.token,
    recordedAt: new Date().toISOString(),
    secretKey: readFileSync(join(data, "secret.key"), "utf8"),
    hashes: readdirSync(join(data, "files"), { recursive: true })
      .map((path) => basename(path))
      .filter((name) => /^[\da-f]{64}$/.test(name)),
    ...(await readBack(pool, paths)),
  };
  const openapi = await (await fetch(`${pool.url}/api/v1/openapi.json`)).json();
  // Stopped as by a crash, so that a later version must also read its log.
  process.kill(pool.portalPid, "SIGSTOP");
  await run("tar", ["-cf", "data.tar", "--owner=0", "--group=0", "--exclude=portal.url", "data"], { cwd: pool.folder });
  process.kill(pool.portalPid, "SIGCONT");
  const documents = { openapi, conversation: await converse(pool), pool: stored };
  return new Map([
    ...["data.tar", "backup.tar"].map((name) => [name, readFileSync(join(pool.folder, name))]),
    ...Object.entries(documents).map(([name, value]) => [`${name}.json`, `${JSON.stringify(value)}\n`]),
  ]);
}

function save(folder, files) {
  for (const [name, content] of files)
    for (const path of [ROOT, `${homedir()}/`])
      if (content.includes(path)) throw new Error(`${name} holds ${path}, which is a path of this machine.`);
  mkdirSync(folder);
  const params = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 };
  for (const [name, content] of files)
    if (name.endsWith(".tar")) writeFileSync(join(folder, `${name}.br`), brotliCompressSync(content, { params }));
    else writeFileSync(join(folder, name), content);
}

const folder = join(import.meta.dirname, VERSION);
if (existsSync(folder)) throw new Error(`${folder} exists. What a release has recorded is never changed.`);
if (Object.keys(networkInterfaces()).join() !== "lo")
  throw new Error("Use npm run record-release, which hides this machine's name and addresses from the pool.");
const pool = new ThrowawayPool();
try {
  save(folder, await record(pool));
} finally {
  await pool.close();
}
process.exit();
