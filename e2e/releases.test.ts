// Every later version must pass these, with what each release has recorded in e2e/releases left as it is.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { Client } from "@/lib/client";
import { openApiDocument, readMessage, toAgent } from "@/lib/protocol";
import { Clock } from "@/scripts/chaos/clock";
import { replay } from "./releases/replay";
import { apiBreaks, withSchemasInline } from "./testing/api-breaks";
import { ROOT, textIn } from "./testing/folders";
import { lacks } from "./testing/optional";
import { PASSWORD, TestPool } from "./testing/pool";
import { startPostgres } from "./testing/postgres";
import { succeed } from "./testing/running";

const RELEASES = join(ROOT, "e2e", "releases");
const today = () => withSchemasInline(openApiDocument(""));

const sha256 = async (reply) =>
  createHash("sha256")
    .update(Buffer.from(await reply.arrayBuffer()))
    .digest("hex");

describe.each(readdirSync(RELEASES).filter((name) => /^\d/.test(name)))("what %s has left", (version) => {
  const [openapi, conversation, stored] = ["openapi", "conversation", "pool"].map((name) =>
    JSON.parse(textIn(RELEASES, version, `${name}.json`)),
  );
  // The first release recorded only the first two.
  const { token, answers, downloads = {}, hashes = [], secretKey, recordedAt } = stored;

  /** Its clock is put back to the recording, since notices, closures, drafts and tokens come to an end. */
  function poolWith(archive, env = {}) {
    const pool = new TestPool({ env });
    onTestFinished(() => pool.close());
    writeFileSync(
      join(pool.folder, archive),
      brotliDecompressSync(readFileSync(join(RELEASES, version, `${archive}.br`))),
    );
    if (!recordedAt) return pool;
    const clock = new Clock(join(pool.folder, "skew"));
    clock.skew(Date.parse(recordedAt) - Date.now());
    Object.assign(env, clock.env, { NODE_OPTIONS: clock.nodeFlags.join(" ") });
    return pool;
  }

  async function expectWhole({ url, data }) {
    const api = new Client({ url, token });
    const get = (path) => fetch(`${url}/api/v1${path}`, { headers: { authorization: `Bearer ${token}` } });
    for (const [path, answer] of Object.entries(answers))
      expect(await (await get(path)).json(), path).toMatchObject(answer);
    for (const [path, hash] of Object.entries(downloads)) expect(await sha256(await get(path)), path).toBe(hash);
    await api.post("/api/sign-in/token", { name: "researcher", password: PASSWORD, label: "test" });

    // A snapshot's pieces and an image's layers are in no reply, and must outlast a collection too.
    await api.call("tidyStorage", {});
    const files = readdirSync(join(data, "files"), { recursive: true }).map((path) => basename(path));
    expect(files).toEqual(expect.arrayContaining(hashes));

    await replay(conversation, url);
    const { batches } = await api.call("listBatches", {});
    expect(batches[0].counts).toMatchObject({ succeeded: 1, queued: 0, active: 0 });
    for (const { id: batch } of batches.filter(({ kind }) => kind === "jobs"))
      for (const { id: output, hash, role } of (await api.call("listOutputs", { batch })).outputs)
        if (role !== "folder") expect(await sha256(await api.open("downloadOutput", { batch, output }))).toBe(hash);
  }

  test("its data folder opens whole, and its agent runs the jobs that were queued there", async () => {
    const pool = poolWith("data.tar");
    await succeed(["tar", "-xf", "data.tar"], { cwd: pool.folder });
    await pool.serve();
    await expectWhole(pool);
  });

  test.skipIf(lacks("initdb"))("so does its backup, restored into PostgreSQL (needs initdb)", async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.stop());
    const env = { DATABASE_URL: await postgres.newDatabase() };
    const pool = poolWith("backup.tar", env);
    if (secretKey) env.GLEANER_SECRET_KEY_FILE = join(pool.project({ key: secretKey }), "key");
    await pool.ok(["restore", "backup.tar", "--data", pool.data], { env });
    await pool.serve();
    await expectWhole(pool);
  });

  test("today's agent understands what its portal said", () => {
    const said = conversation.flatMap(({ portal }) => portal ?? []);
    expect(said.map(({ type }) => type)).toEqual(expect.arrayContaining(["welcome", "launch", "ack"]));
    expect(said.map((message) => readMessage(toAgent, JSON.stringify(message)))).toMatchObject(said);
  });

  test("a program that was written against its API still works", () => {
    expect(apiBreaks(withSchemasInline(openapi), today())).toEqual([]);
  });
});

test("the comparison of APIs finds each kind of break, and lets additions pass", () => {
  const next = today();
  const schemaOf = (message) => message.content["application/json"].schema;
  const { requestBody, responses } = next.paths["/api/v1/batches"].post;
  delete next.paths["/api/v1/me"];
  schemaOf(requestBody).required.push("key");
  schemaOf(requestBody).properties.key.maxLength = 1;
  schemaOf(requestBody).properties.added = { type: "string" };
  next.paths["/api/v1/batches"].get.parameters.find(({ name }) => name === "limit").schema.default++;
  Object.assign(schemaOf(responses[200]).properties, { batch: { type: "string" }, jobs: undefined, added: {} });
  expect(apiBreaks(today(), next)).toEqual([
    "GET /api/v1/me has gone",
    "POST /api/v1/batches body.key is now required",
    "POST /api/v1/batches body.key has a stricter maxLength",
    "POST /api/v1/batches reply.batch has another type",
    "POST /api/v1/batches reply.jobs has gone",
    "GET /api/v1/batches parameters.limit has another default",
  ]);
});
