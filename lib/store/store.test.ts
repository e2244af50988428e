import { randomBytes } from "node:crypto";
import { cpSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { writeFiles } from "@/e2e/testing/folders";
import { lacks } from "@/e2e/testing/optional";
import { query, startPostgres } from "@/e2e/testing/postgres";
import { onCancel, onEdit, onHold, onMatch, onProgress, onRelease, onSetRules, onSetShare } from "@/lib/engine";
import { poolWithSite } from "@/lib/engine/testing/site-story";
import { exited, pc, poolOf } from "@/lib/engine/testing/story";
import { JOB_STATES, USAGE_KEYS } from "@/lib/model";
import { FailureGroups } from "@/lib/server/failures/groups";
import { Plans } from "@/lib/server/scheduling/plans";
import { checkStandby } from "./leadership";
import { connect } from "./operations";
import { restoreDatabase } from "./restore";
import { embeddedDatabases, MIGRATIONS, open } from "./testing/databases";

const { folder, newEmbedded } = embeddedDatabases();
let server;

beforeAll(async () => {
  if (!lacks("initdb")) server = await startPostgres();
});
afterAll(() => server?.stop());

const newOnServer = async () => ({ url: await server.newDatabase() });

const stdout = (text) => ({
  role: "stdout",
  path: "stdout",
  hash: "0".repeat(64),
  sizeBytes: text.length,
  executable: false,
  content: btoa(text),
});

/** A day in a pool, with jobs in every state that it can reach. */
function busyDay() {
  const dag = "JOB A job.sub\nJOB B job.sub\nJOB C job.sub\nPARENT A CHILD B";
  return poolOf(pc("a", { cpus: 2, Note: '\'; DROP TABLE "Job"; -- é' }))
    .submit("batch_name = 100% \\ 'π' 😀\noutput = o\nqueue 2500", { key: "k" })
    .end("1.0", exited(0, { products: [stdout("\0\xff bytes")] }))
    .end("1.1", exited(2))
    .start("1.2")
    .steer(onHold, "1.1200")
    .steer(onCancel, "1.2400")
    .submit()
    .steer(onCancel, "2")
    .do(onSetRules, { halfLifeHours: 2 })
    .do(onEdit, { target: { batchId: 1, index: 3 }, attributes: { JobPrio: "1" } })
    .workflow({ "w.dag": dag });
}

/** Pilot 1 has come and gone, 2 is running a job, 3 was refused, and 4 has not been submitted. */
function dayAtSite() {
  const story = poolWithSite({ directives: ["--comment='é'"] })
    .submit()
    .overflow()
    .start("1.0")
    .wait(5);
  story
    .end("1.0", exited(0, { usage: { runSeconds: 300 } }))
    .wait(5)
    .exit(1)
    .visit();
  story.submit().wait(5).visit().pass(60).boot(2).submit().wait(5).pass(1);
  story.scheduler.refusal = "Invalid account";
  return story.visit().pass(60);
}

async function replay(story, store) {
  for (const changes of story.commits) await store.commit(changes);
}

const sorted = (rows, ...keys) =>
  rows.toSorted((one, other) => keys.reduce((order, key) => order || one[key] - other[key], 0));

for (const [name, newLocation, skip] of [
  ["the embedded database", newEmbedded, false],
  ["PostgreSQL (needs initdb)", newOnServer, lacks("initdb")],
]) {
  describe.skipIf(skip)(`on ${name}`, () => {
    test("what was committed is loaded after a restart", async () => {
      const location = await newLocation();
      const story = busyDay();
      const first = await connect(location, MIGRATIONS);
      await first.createUser("amara", "user");
      await replay(story, first);
      await first.close();

      const loaded = await (await open(location)).load(story.now);

      const inOrder = (snapshot) => ({
        ...snapshot,
        jobs: sorted(snapshot.jobs, "index"),
        attempts: sorted(snapshot.attempts, "index"),
      });
      expect(inOrder(loaded)).toEqual(inOrder(story.database.load()));
    });

    test.each([2, 30])("awkward text is stored alike in a commit of %i rows", async (count) => {
      const store = await open(await newLocation());
      const story = poolOf();
      const texts = ['"{NULL}", \\u0000 \\', "NULL", "", "it's \\'); --", "a\0b \ud83d \n😀"];
      for (const text of texts) {
        story.submit(`queue ${count}`);
        const indices = Array.from({ length: count }, (_, index) => index);
        story.do(onHold, { target: { batchId: story.pool.lastBatchId, indices }, by: text });
      }
      await replay(story, store);

      const held = (await store.load(story.now)).jobs.filter(({ status }) => status.state === "held");
      expect(held).toHaveLength(count * texts.length);
      expect(new Set(held.map(({ status, changedAt }) => `${status.reason} at ${changedAt}`))).toEqual(
        new Set([...texts.slice(0, -1), "a\ufffdb \ufffd \n😀"].map((text) => `Held by ${text} at ${story.now}`)),
      );
    });

    test("a failed rerun adds to a job's result, and a successful one replaces it", async () => {
      const store = await open(await newLocation());
      const story = poolOf(pc("a"));
      const leaving = (code, text, ...paths) =>
        exited(code, {
          products: paths.map((path) => ({ ...stdout(text), role: path === "stderr" ? path : "file", path })),
        });
      const stored = async () => {
        for (const changes of story.commits.splice(0)) await store.commit(changes);
        const outputs = await store.listOutputs({ batchId: 1, isWorkflow: false, withContent: true, limit: 10 });
        return outputs.map(({ index, path, content }) => `${index}/${path}=${atob(content)}`).sort();
      };
      story
        .submit("queue 2")
        .end("1.0", leaving(0, "a", "stderr", "x"))
        .end("1.1", leaving(0, "other", "y"));

      story.rerun(1, [0]).end("1.0", leaving(1, "b", "stderr", "x", "y"));
      expect(await stored()).toEqual(["0/stderr=b", "0/x=a", "0/y=b", "1/y=other"]);
      story.rerun(1).end("1.0", leaving(0, "c", "x"));
      expect(await stored()).toEqual(["0/x=c", "1/y=other"]);
    });

    test("so are sites and pilots, without the machines of those that have left", async () => {
      const store = await open(await newLocation());
      const story = dayAtSite();
      await replay(story, store);

      const loaded = await store.load(story.now);
      const { sites, pilots, machines } = story.database.load();
      expect(story.states).toEqual(["ended", "running", "leaving", "recorded"]);
      expect([loaded.lastPilotId, loaded.sites, loaded.pilots, loaded.machines]).toEqual([4, sites, pilots, machines]);
      expect(await store.findPilot(1)).toEqual({ record: story.pilot(1), script: "script of 1" });
      expect(await store.pilotsOf("hpc", 4, 2)).toEqual([story.pilot(3), story.pilot(2)]);
      expect(await store.siteFigures(0)).toEqual([
        {
          site: "hpc",
          started: 2,
          failed: 1,
          jobs: 1,
          medianQueueSeconds: 30,
          grantedCoreSeconds: 600,
          usefulCoreSeconds: 300,
        },
      ]);
    });

    test("listings make up the jobs without rows, and page by key", async () => {
      const store = await open(await newLocation());
      await replay(busyDay(), store);
      const list = async (states, after, limit) =>
        (await store.listJobs({ states, after, limit })).flatMap(({ jobs }) =>
          jobs.map((job) => `${job.batchId}.${job.index}`),
        );

      expect(await list(["held", "cancelled", "failed"], undefined, 10)).toEqual(["1.1", "1.1200", "1.2400", "2.0"]);
      expect(await list(["queued"], { batchId: 1, index: 1198 }, 2)).toEqual(["1.1199", "1.1201"]);
      expect(await list(JOB_STATES, { batchId: 1, index: 2498 }, 10)).toEqual(["1.2499", "2.0", "4.0", "5.0"]);
      expect(await list(JOB_STATES, { batchId: 1, index: 2499 }, 2)).toEqual(["2.0", "4.0"]);
      expect(await list(JOB_STATES, { batchId: 2, index: 0 }, 2)).toEqual(["4.0", "5.0"]);
      expect(await store.listOutputs({ batchId: 1, withContent: true, limit: 5 })).toMatchObject([
        { ...stdout("\0\xff bytes"), destination: "o" },
      ]);
    });

    test("the map, the causes, the histograms and usage count jobs with and without rows", async () => {
      const store = await open(await newLocation());
      // 1.2 has run since noon, and is evicted 18 hours later.
      const story = busyDay()
        .pass(18 * 3_600)
        .end("1.2", { kind: "evicted", reason: "The owner" })
        .steer(onHold, "1");
      await replay(story, store);
      const map = async (filter) =>
        (await store.mapJobs(1, filter)).map(({ state, from, to }) => `${state} ${from}-${to}`);
      expect(await map()).toEqual([
        "succeeded 0-1",
        "failed 1-2",
        "held 2-2400",
        "cancelled 2400-2401",
        "held 2401-2500",
      ]);
      const groups = await new FailureGroups({ store, plans: new Plans(story.pool, store) }).of(
        await store.findBatch(1),
      );
      expect(groups.map(({ jobs }) => [jobs.size, jobs.first])).toEqual([
        [2_497, 2],
        [1, 1],
      ]);
      expect(await store.histogramsOf(1)).toMatchObject({
        runSeconds: { counts: [2], median: 1 },
        peakMemoryMiB: null,
      });
      expect(
        await store.sumUsage({ by: "day", from: Date.UTC(2030, 0, 7), to: Date.UTC(2030, 0, 9), now: story.now }),
      ).toEqual([
        { key: "2030-01-07", attempts: 3, evictions: 0, coreHours: 12, lostCoreHours: 12 },
        { key: "2030-01-08", attempts: 0, evictions: 1, coreHours: 6, lostCoreHours: 6 },
      ]);
    });

    test("usage and workload stay as they were while a batch is deleted, and when its user changes group", async () => {
      const store = await open(await newLocation());
      const node = (name) => pc(name, { cpus: 2 });
      const story = poolOf(node("a"))
        .room({ name: "library", parallel: { group: "lab" } })
        .addTo("library", node("b"));
      story.do(onSetRules, { groups: ["physics", "law"].map((name) => ({ name, weight: 1, maxCores: null })) });
      story.do(onSetShare, { user: "amara", group: "physics" });
      story
        .submit("max_retries = 1\nqueue 2")
        .start("1.0")
        .start("1.1")
        .pass(18 * 3_600);
      story.end("1.0", { kind: "evicted", reason: "The owner", runSeconds: 18 * 3_600 }).end("1.1", exited(1));
      story.start("1.0").start("1.1").pass(3_600).end("1.0", exited(0)).end("1.1", exited(0));
      story.submit("universe = parallel\nmachine_count = 2\nrequest_cpus = 2\nqueue").ready("2.0", [0, 1]);
      story.pass(3_600).steer(onCancel, "2").pass(60).do(onSetShare, { user: "amara", group: "law" });
      await replay(story, store);
      const period = { from: Date.UTC(2030, 0, 7), to: Date.UTC(2030, 0, 9), now: story.now };
      const reports = async () => ({
        usage: await Promise.all(USAGE_KEYS.map((by) => store.sumUsage({ by, ...period, owner: "amara" }))),
        jobs: await store.countJobsByGroup(period),
        runs: (await store.listRuns({ ...period, limit: 10 })).map(({ batchName, ...run }) => run),
        secondPage: (await store.listRuns({ ...period, limit: 1, after: { batchId: 1, index: 0, number: 2 } })).length,
      });
      const before = await reports();
      expect(before.usage[USAGE_KEYS.indexOf("group")]).toMatchObject([{ key: "physics", attempts: 5, coreHours: 42 }]);
      expect(before.jobs).toEqual(["physics", null].map((group) => ({ group, users: 1, jobs: 2, failedJobs: 0 })));
      expect(await store.countJobsByGroup({ ...period, to: Date.UTC(2030, 0, 8) })).toMatchObject([
        { users: 1, jobs: 0 },
        { group: null },
      ]);
      expect(before.runs.map(({ index, number }) => `${index}.${number}`)).toEqual(["0.2", "1.2"]);

      await store.markPurged({ batchIds: [1, 2], runIds: [] });
      while (await store.purgePiece(1)) expect(await reports()).toEqual(before);
      expect(await store.findBatch(1)).toBeUndefined();
    });

    test("the time that a job is frozen is in no report, on either day and after its batch is deleted", async () => {
      const store = await open(await newLocation());
      const story = poolOf(pc("a")).room({ options: { freezeHours: 24 } });
      story
        .submit("queue")
        .start("1.0")
        .pass(10 * 3_600);
      story.report(onProgress, "1.0", { phase: "frozen" }).pass(5 * 3_600);
      const period = { from: Date.UTC(2030, 0, 7), to: Date.UTC(2030, 0, 9) };
      const hours = async () =>
        (await store.sumUsage({ by: "day", ...period, now: story.now })).map(({ coreHours }) => coreHours);
      await replay(story, store);
      expect(await hours()).toEqual([10, 0]);
      story.commits = [];
      await replay(story.start("1.0").pass(3_600).end("1.0"), store);
      await store.markPurged({ batchIds: [1], runIds: [] });
      do {
        expect(await hours()).toEqual([10, 1]);
        expect(await store.listRuns({ ...period, limit: 1 })).toMatchObject([{ frozenSeconds: 5 * 3_600 }]);
      } while (await store.purgePiece(1));
    });

    test("a dump has each row once, in pieces that stay small though large rows share a page", async () => {
      const store = await open(await newLocation());
      const sizes = [...Array(6).fill(300_000), ...Array(300).fill(900)];
      for (const [at, size] of sizes.entries())
        await store.saveSample("hour", { at, filler: randomBytes(size).toString("hex") }, 0);

      await store.beginDump();
      const pieces = [];
      for (let rows; (rows = await store.dumpedRows("Sample"));) pieces.push(rows);
      await store.endDump();

      expect(Math.max(...pieces.map(({ length }) => length))).toBeLessThan(2 * 1024 ** 2);
      const rows = pieces.flatMap((piece) => piece.trim().split("\n").map(JSON.parse));
      expect(
        sorted(
          rows.map(({ at }) => ({ at: Date.parse(at) })),
          "at",
        ),
      ).toEqual(sizes.map((_, at) => ({ at })));
    });

    test("an attempt keeps its machine, though the agent says that it runs before it was ever committed", async () => {
      const store = await open(await newLocation());
      const story = poolOf(pc("a")).submit("hold = true");
      story.do((pool, _, now) => {
        onRelease(pool, { target: { batchId: 1 }, by: "amara" }, now);
        onMatch(pool, {}, now);
        onProgress(pool, { ...story.sender("a"), id: "1.0.1", phase: "running" }, now);
      });
      await replay(story, store);

      expect((await store.load(story.now)).attempts).toMatchObject([{ state: "running", nodes: [{ machine: "a" }] }]);
    });

    test("a commit is whole or absent", async () => {
      const store = await open(await newLocation());
      const changes = busyDay().commits.reduce((all, each) => ({ ...each, rooms: [...all.rooms, ...each.rooms] }));
      const stranger = changes.batches.map((batch) => ({ ...batch, owner: "nobody" }));

      await expect(store.commit({ ...changes, batches: stranger })).rejects.toThrow(/foreign key/i);
      expect((await store.load(0)).rooms).toEqual([]);
    });

    test("a new migration is applied once, and an older Gleaner then refuses the database", async () => {
      const location = await newLocation();
      const later = mkdtempSync(join(folder, "migrations"));
      cpSync(MIGRATIONS, later, { recursive: true });
      writeFiles(later, { "9999_later/migration.sql": "CREATE TABLE later (id int);" });
      for (let start = 0; start < 2; start++) await (await connect(location, later)).close();

      await expect(connect(location, MIGRATIONS)).rejects.toThrow(
        "written by a newer Gleaner (it has migration 9999_later)",
      );
    });
  });
}

test.skipIf(lacks("initdb"))("a portal that has lost its lock is fenced by the next (needs initdb)", async () => {
  const location = await newOnServer();
  const old = await open(location);
  await query(location.url, "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'");
  const next = await open(location);

  await expect(old.commit(poolOf().commits[0])).rejects.toThrow("Another portal has taken over");
  expect((await next.load(0)).rooms).toEqual([]);
});

test.skipIf(lacks("initdb")).each(["SELECT", "ANALYZE"])(
  "a commit finds each job by its key, however small the table was at first: %s (needs initdb)",
  async (statement) => {
    const { url } = await newOnServer();
    const store = await connect({ url }, MIGRATIONS);
    const story = poolOf(pc("a", { cpus: 50, memoryMiB: 64_000 }));
    await store.createUser("amara", "user");
    story.submit("queue");
    await replay(story, store);
    await query(url, statement);
    story.commits.length = 0;
    story.submit("queue 40");
    await replay(story, store);
    await store.close();

    // A connection reports its counts as it ends.
    const counts = `SELECT n_tup_ins::int AS jobs, seq_tup_read::int AS scanned, byState.idx_scan::int AS astray
      FROM pg_stat_user_tables JOIN pg_stat_user_indexes byState USING (relid) WHERE indexrelname LIKE 'Job%state%'`;
    await expect.poll(async () => (await query(url, counts)).rows[0].jobs).toBe(41);
    expect((await query(url, counts)).rows).toEqual([{ jobs: 41, scanned: 0, astray: 0 }]);
  },
);

test.skipIf(lacks("initdb"))("a query or a commit that fails says if the server has gone (needs initdb)", async () => {
  const own = await startPostgres();
  const store = await open({ url: await own.newDatabase() });
  await expect(store.recordUploads("nobody", [{ hash: "0", sizeBytes: 1 }])).rejects.toThrow(/foreign key/i);
  await own.stop();
  for (const call of [() => store.findBatch(1), () => store.commit(poolOf().commits[0]), () => store.beginDump()])
    await expect(call()).rejects.toThrow("The database has stopped answering");
});

describe.skipIf(lacks("initdb"))("on a server that others have set up (needs initdb)", () => {
  test("a schema of the role's own, options in the URL and a stranger's table change nothing", async () => {
    const { url } = await newOnServer();
    await query(url, "CREATE SCHEMA gleaner; CREATE TABLE notes (id serial); INSERT INTO notes DEFAULT VALUES");
    const store = await open({ url: `${url}&options=-c%20work_mem%3D8MB` });
    const story = busyDay();
    await replay(story, store);
    expect((await store.findBatch(1)).submittedAt).toBe(story.database.load().batches[0].record.submittedAt);

    const head = await store.beginDump();
    await store.endDump();
    const empty = await newOnServer();
    await restoreDatabase(empty, MIGRATIONS, { head, poolId: "restored", fill: async () => {} });
    expect(head.tables).not.toContain("notes");
    expect(head.sequences).toHaveProperty("Output_id_seq");
  });

  test("another program's database, and an address that cannot be read, are named as such", async () => {
    const location = await newOnServer();
    const other = join(folder, "other");
    writeFiles(other, { "2024_init/migration.sql": "CREATE TABLE shop (id int);" });
    await expect(connect(location, other)).rejects.toThrow("Portal");
    await expect(connect(location, MIGRATIONS)).rejects.toThrow("belongs to another program");
    await expect(connect({ url: "postgresql://a:b#c/d@localhost/e" }, MIGRATIONS)).rejects.toThrow(
      /^DATABASE_URL cannot be used.*%23/,
    );
    for (const url of ["localhost/gleaner", "mysql://localhost/gleaner"])
      await expect(connect({ url }, MIGRATIONS)).rejects.toThrow("it is not PostgreSQL's. It is like postgresql://");
  });

  test("a role that may not make tables is told how to get the right, by a start, a check and a restore", async () => {
    const { url: owners } = await newOnServer();
    await query(owners, "CREATE ROLE guest LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC");
    const url = owners.replace("gleaner@", "guest@");
    const advice = /may not make tables.*OWNER TO guest$/;
    await expect(connect({ url }, MIGRATIONS)).rejects.toThrow(advice);
    await expect(checkStandby(url, MIGRATIONS, { place: "files" })).rejects.toThrow(advice);
    await expect(restoreDatabase({ url }, MIGRATIONS, { head: { migrations: [] } })).rejects.toThrow(advice);
  });
});
