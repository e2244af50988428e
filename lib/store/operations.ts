import { type Changes, messageOf } from "@/lib/model";
import * as accounts from "./accounts";
import * as applications from "./applications";
import { changeTerms, countSharedWithGroup, isAnyKept, ownerOfMatlabRun, termsOf } from "./batch-terms";
import * as batches from "./batches";
import { commit } from "./commit";
import * as credentials from "./credentials";
import * as dataSets from "./data-sets";
import type { Database, Location } from "./database";
import * as downloads from "./downloads";
import * as drafts from "./drafts";
import { Dump, type DumpHead } from "./dump";
import { openEmbedded } from "./embedded";
import * as evidence from "./evidence";
import * as failures from "./failures";
import * as files from "./files";
import type { PrismaClient } from "./generated/client";
import * as history from "./history";
import * as imageFiles from "./image-files";
import * as jobFigures from "./job-figures";
import * as jobMap from "./job-map";
import * as jobs from "./jobs";
import { TAKEN_OVER } from "./leadership";
import * as ledger from "./ledger";
import * as loading from "./load";
import * as matlabRuns from "./matlab-runs";
import { readMigrations } from "./migrate";
import * as pilots from "./pilots";
import { erasePlainSecrets, hasPlainSecrets, replaceTemplate, templatesWithVariables } from "./plain-secrets";
import * as portalRecords from "./portal-records";
import { openPostgres } from "./postgres";
import { lastPurgedId, markedBatches, finishedBefore, markPurged, purgeGroupOf, purgePiece } from "./purges";
import { unreferencedAmong } from "./references";
import * as reports from "./reports";
import * as revisions from "./revisions";
import { readColumnTypes } from "./row-source";
import * as runs from "./runs";
import * as storage from "./storage";
import type { FilesFound } from "./epoch";
import * as tokens from "./tokens";

const QUERIES = {
  ...accounts,
  ...batches,
  ...credentials,
  ...dataSets,
  ...drafts,
  ...downloads,
  ...evidence,
  ...failures,
  ...files,
  ...history,
  ...imageFiles,
  ...jobs,
  ...applications,
  ...jobFigures,
  ...jobMap,
  ...reports,
  ...matlabRuns,
  ...loading,
  ...ledger,
  ...revisions,
  ...runs,
  ...pilots,
  ...portalRecords,
  ...storage,
  ...tokens,
  termsOf,
  changeTerms,
  countSharedWithGroup,
  isAnyKept,
  ownerOfMatlabRun,
  hasPlainSecrets,
  templatesWithVariables,
  replaceTemplate,
  unreferencedAmong,
  purgeGroupOf,
  finishedBefore,
  markPurged,
  purgePiece,
};

type WithoutClient<Query> = Query extends (prisma: PrismaClient, ...args: infer Args) => infer Result
  ? (...args: Args) => Result
  : never;
type Queries = { [Name in keyof typeof QUERIES]: WithoutClient<(typeof QUERIES)[Name]> };

/** One at a time. */
interface Dumping {
  beginDump(): Promise<DumpHead>;
  dumpedRows: Dump["rows"];
  dumpedHashes: Dump["hashes"];
  endDump(): Promise<void>;
}

interface Hiding {
  /** These batches, and those that are marked for deletion, are then not found. It replaces the list before. */
  hideBatches(ids: number[]): Promise<void>;
}

export interface Store extends Queries, Dumping, Hiding {
  commit(changes: Changes): Promise<void>;
  /** Once the first release's secrets are encrypted, takes their old values out of the database's own files. */
  erasePlainSecrets(): Promise<void>;
  poolId(): Promise<string>;
  heartbeat(): Promise<void>;
  upkeep(): Promise<void>;
  close(): Promise<void>;
}

/** Opens and migrates the database, and takes it over from any portal before. */
export async function connect(location: Location, folder: string, found?: FilesFound): Promise<Store> {
  const migrations = readMigrations(folder);
  const database = await ("url" in location
    ? openPostgres(location.url, migrations, found)
    : openEmbedded(location.folder, migrations, found));
  const { prisma, epochRow } = database;
  const types = await readColumnTypes(prisma);
  const bound = Object.entries<(prisma: PrismaClient, ...args: never[]) => Promise<unknown>>(QUERIES).map(
    ([name, query]) => [name, (...args: never[]) => query(prisma, ...args)],
  );
  const calls: Omit<Store, "heartbeat" | "close"> = {
    ...(await withoutPurged(prisma, Object.fromEntries(bound) as Queries)),
    ...dumping(database),
    commit: (changes) => commit(database.prepared, types, epochRow.epoch, changes),
    erasePlainSecrets: () => erasePlainSecrets(database),
    poolId: () => Promise.resolve(epochRow.poolId),
    upkeep: () => database.upkeep(),
  };
  return { ...namingOutages(calls, database), heartbeat: () => database.heartbeat(), close: () => database.close() };
}

/** A lost server shows in many ways, such as a broken pipe. The heartbeat then fails too, and says what has happened. */
function namingOutages<Calls extends Record<string, (...args: never[]) => Promise<unknown>>>(
  calls: Calls,
  database: Database,
): Calls {
  const explain = async (error: unknown): Promise<never> => {
    if (!messageOf(error).includes(TAKEN_OVER)) await database.heartbeat();
    throw error;
  };
  const named = Object.entries(calls).map(([name, call]) => [name, (...args: never[]) => call(...args).catch(explain)]);
  return Object.fromEntries(named) as Calls;
}

/** A batch that has lost some of its rows must not be shown or run again, nor its id be given to another. */
async function withoutPurged(prisma: PrismaClient, queries: Queries): Promise<Queries & Hiding> {
  let hidden = new Set(await markedBatches(prisma));
  const unlessHidden =
    <Found>(find: (id: number) => Promise<Found | undefined>) =>
    (id: number) =>
      hidden.has(id) ? Promise.resolve(undefined) : find(id);
  return {
    ...queries,
    findBatch: unlessHidden(queries.findBatch),
    loadBatch: unlessHidden(queries.loadBatch),
    loadWorkflow: unlessHidden(queries.loadWorkflow),
    async load(now) {
      const snapshot = await queries.load(now);
      return {
        ...snapshot,
        lastBatchId: Math.max(snapshot.lastBatchId, await lastPurgedId(prisma)),
        keyedBatches: snapshot.keyedBatches.filter(({ id }) => !hidden.has(id)),
      };
    },
    async hideBatches(ids) {
      hidden = new Set([...ids, ...(await markedBatches(prisma))]);
    },
  };
}

function dumping(database: Database): Dumping {
  let dump: Dump | undefined;
  const current = (): Dump => {
    if (!dump) throw new Error("No dump has been begun.");
    return dump;
  };
  return {
    beginDump: async () => (dump = await Dump.take(await database.session())).head,
    dumpedRows: (table) => current().rows(table),
    dumpedHashes: () => current().hashes(),
    endDump: () =>
      current()
        .end()
        .finally(() => (dump = undefined)),
  };
}
