import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { Client } from "@/lib/client";
import { overFetch } from "@/lib/client/transport";
import { formatBytes, formatCount, seededRandom } from "@/lib/model";
import { simulatedBatch } from "../demo/simulated-pc";
import { HeadlessPage, sessionTokenFor } from "../headless-page";
import type { ThrowawayPool } from "../throwaway-pool";
import { cpuMs, median, ms, percentile } from "./meters";
import { startFleet } from "./wire-agent";

const PCS = 500;
const CORES = 4;
const JOB_SECONDS = Number(process.env.GLEANER_BENCH_JOB_SECONDS ?? 120);
const JOBS_PER_BATCH = 1_000;
/** Each has a running batch and four pages in view. */
const RESEARCHERS = 120;
const ADMINS_PAGES = 20;
/** By then the replies that are read by the clock have begun to come due. */
const SETTLING_MS = 30_000;
const MEASURED_MS = 40_000;
const PROBES = 15;

interface Researcher {
  name: string;
  api: Client;
  batch: number;
}

/** What 500 open pages cost a portal whose pool is busy, and how soon a change reaches them. */
export async function openPages(pool: ThrowawayPool): Promise<void> {
  const random = seededRandom("open pages");
  const researchers = await addResearchers(pool);
  // With exponential run times, jobs end at one rate from the start, so that the two measurements can be compared.
  const fleet = await startFleet(pool, PCS, CORES, () => -JOB_SECONDS * Math.log(1 - random()));
  const pages: HeadlessPage[] = [];
  const open = async (user: string): Promise<HeadlessPage> => {
    const page = new HeadlessPage(pool.url, await sessionOf(pool, user));
    page.follow("getMe", {});
    page.follow("listTokens", {});
    page.follow("getNotice", {});
    pages.push(page);
    return page;
  };
  const measure = async (): Promise<{ share: number; jobs: number; bytes: number }> => {
    const read = (): number[] => [
      cpuMs(pool.portalPid),
      fleet.reduce((sum, agent) => sum + agent.accepted, 0),
      pages.reduce((sum, page) => sum + page.bytes, 0),
    ];
    await sleep(pages.length > 0 ? SETTLING_MS : SETTLING_MS / 2);
    const before = read();
    await sleep(MEASURED_MS);
    const [cpu = 0, jobs = 0, bytes = 0] = read().map((value, at) => (value - (before[at] ?? 0)) / MEASURED_MS);
    return { share: cpu, jobs: jobs * 1000, bytes: bytes * 1000 };
  };
  const failures = (): number => pages.reduce((sum, page) => sum + page.failures, 0);
  try {
    const floor = await measure();
    console.log(
      `Floor, ${formatCount(PCS * CORES)} cores that end ${floor.jobs.toFixed(1)} jobs a second, and no page: ${floor.share.toFixed(3)} of a core`,
    );
    const cpuBefore = cpuMs(pool.portalPid);
    const openedAt = performance.now();
    const views = [];
    for (const researcher of researchers) views.push(await openResearchersPages(researcher, open));
    for (let count = 0; count < ADMINS_PAGES; count++) followAsAdmin(await open("admin"), count);
    while (views.some((view) => view.heldJobs() === undefined)) {
      if (pages.some(({ failures }) => failures > 5)) throw new Error("The portal refuses the pages' links.");
      await sleep(100);
    }
    await sleep(5_000);
    const openingMs = cpuMs(pool.portalPid) - cpuBefore - floor.share * (performance.now() - openedAt);
    console.log(`Connecting a page and reading all that it shows: ${ms(openingMs / pages.length)} of CPU, once`);
    console.log(`Links that had to be made again meanwhile: ${failures()}`);
    const failuresBefore = failures();

    const busy = await measure();
    console.log(
      `With ${pages.length} pages and ${busy.jobs.toFixed(1)} jobs a second: ${busy.share.toFixed(3)} of a core, so the pages cost ` +
        `${(busy.share - floor.share).toFixed(3)}; each gets ${formatBytes(busy.bytes / pages.length)} a second`,
    );
    await timeChanges(pool.api, views);
    console.log(`Links that broke afterwards: ${failures() - failuresBefore}`);
  } finally {
    for (const page of pages) page.link.stop();
    for (const agent of fleet) agent.stop();
  }
}

async function addResearchers(pool: ThrowawayPool): Promise<Researcher[]> {
  const names = Array.from({ length: RESEARCHERS }, (_, number) => `researcher-${number}`);
  return pLimit(4).map(names, async (name) => {
    const api = await addUser(pool, name);
    const { batch } = await api.call("submitBatch", { template: simulatedBatch("Sweep", JOBS_PER_BATCH, {}) });
    return { name, api, batch };
  });
}

const sessionOf = (pool: ThrowawayPool, user: string): Promise<string> =>
  sessionTokenFor(join(pool.folder, "data"), user);

/** Without a password, since hashing so many would take minutes. */
async function addUser(pool: ThrowawayPool, name: string): Promise<Client> {
  const { url } = pool;
  await pool.api.call("createUser", { name });
  const cookie = `next-auth.session-token=${await sessionOf(pool, name)}`;
  const browser = new Client({ url }, (to, request) =>
    overFetch(to, { ...request, headers: { ...request.headers, cookie, origin: url } }),
  );
  return new Client({ url, token: (await browser.call("createToken", { label: "benchmark" })).secret });
}

interface View extends Researcher {
  hasBatch(id: number): boolean;
  heldJobs(): number | undefined;
  adminStateOf(machine: string): string | undefined;
}

/** The list of batches, a batch, a job and the pool, each with all that its components ask for. */
async function openResearchersPages(
  researcher: Researcher,
  open: (user: string) => Promise<HeadlessPage>,
): Promise<View> {
  const { name, batch } = researcher;
  const list = (await open(name)).follow("listBatches", { shared: "also", limit: 50 });

  const batchPage = await open(name);
  const shown = batchPage.follow("getBatch", { batch });
  batchPage.follow("pickJobs", { batch, indices: Array.from({ length: 25 }, (_, index) => index).join() });
  for (const operation of OF_A_BATCH) batchPage.follow(operation, { batch });

  const jobPage = await open(name);
  const job = `${batch}.0`;
  jobPage.follow("getJob", { job });
  jobPage.follow("getBatch", { batch });
  jobPage.follow("getBatchTerms", { batch });
  jobPage.follow("listEvents", { batch, index: 0, limit: 1_000 });

  const poolPage = await open(name);
  const overview = poolPage.follow("getOverview", {});
  poolPage.follow("listSites", {});
  return {
    ...researcher,
    hasBatch: (id) => list.reply?.batches.some((each) => each.id === id) ?? false,
    heldJobs: () => shown.reply?.counts.held,
    adminStateOf: (machine) => overview.reply?.rooms[0]?.machines.find((each) => each.name === machine)?.admin,
  };
}

const OF_A_BATCH = [
  "mapJobs",
  "getBatchTerms",
  "listRevisions",
  "getFinishTime",
  "explainBatch",
  "checkResults",
  "getHistograms",
  "getSafeguards",
] as const;

function followAsAdmin(page: HeadlessPage, count: number): void {
  if (count % 4 === 0) return void page.follow("listBatches", { shared: "also", limit: 50 });
  if (count % 4 === 1) return void page.follow("getMachine", { machine: `pc-${count}` });
  page.follow("getOverview", {});
  page.follow("listSites", {});
  page.follow("listConcerns", {});
  page.follow("listSamples", { span: "hour" });
}

/** From the start of the request that makes a change, until the last page that shows it has it. */
async function timeChanges(admin: Client, views: View[]): Promise<void> {
  const kinds: Record<string, (view: View, probe: number) => Promise<() => boolean>> = {
    async "A drained PC, on every researcher's dashboard"(_, probe) {
      await admin.call("setMachine", { machine: `pc-${probe}`, admin: "draining" });
      return () => views.every((view) => view.adminStateOf(`pc-${probe}`) === "draining");
    },
    async "A new batch, in its user's list"(view) {
      const { batch } = await view.api.call("submitBatch", { template: simulatedBatch("Probe", 1, {}) });
      return () => view.hasBatch(batch);
    },
    async "A held job, on its batch's page"(view) {
      await view.api.call("holdJob", { job: `${view.batch}.${JOBS_PER_BATCH - 1}` });
      return () => view.heldJobs() === 1;
    },
  };
  for (const [kind, change] of Object.entries(kinds)) {
    const times: number[] = [];
    for (const [probe, view] of views.slice(0, PROBES).entries()) {
      // So that the changes fall at all moments between two of the portal's rounds.
      await sleep(probe * 37);
      const start = performance.now();
      const isShown = await change(view, probe);
      while (!isShown()) await sleep(5);
      times.push(performance.now() - start);
    }
    console.log(`${kind}: median ${ms(median(times))}, longest of ${PROBES} ${ms(percentile(times, 100))}`);
  }
}
