import { randomBytes } from "node:crypto";
import type { Changes } from "@/lib/model";
import * as accounts from "./accounts";
import * as applications from "./applications";
import * as batches from "./batches";
import { commit } from "./commit";
import type { Location } from "./database";
import { openEmbedded } from "./embedded";
import * as files from "./files";
import type { PrismaClient } from "./generated/client";
import * as history from "./history";
import * as jobFigures from "./job-figures";
import * as jobMap from "./job-map";
import * as jobs from "./jobs";
import * as ledger from "./ledger";
import * as loading from "./load";
import * as matlabRuns from "./matlab-runs";
import * as pilots from "./pilots";
import { openPostgres } from "./postgres";
import * as reports from "./reports";
import * as runs from "./runs";

const QUERIES = {
  ...accounts,
  ...batches,
  ...files,
  ...history,
  ...jobs,
  ...applications,
  ...jobFigures,
  ...jobMap,
  ...reports,
  ...matlabRuns,
  ...loading,
  ...ledger,
  ...runs,
  ...pilots,
};

type WithoutClient<Query> = Query extends (prisma: PrismaClient, ...args: infer Args) => infer Result
  ? (...args: Args) => Result
  : never;
type Queries = { [Name in keyof typeof QUERIES]: WithoutClient<(typeof QUERIES)[Name]> };

export interface Store extends Queries {
  commit(changes: Changes): Promise<void>;
  /** What signs the browsers' sessions. It is in the database, so that they outlive a restart. */
  sessionSecret(): Promise<string>;
  upkeep(): Promise<void>;
  close(): Promise<void>;
}

/** Opens and migrates the database, and takes it over from any portal before. */
export async function connect(location: Location, migrations: string): Promise<Store> {
  const database = await ("url" in location
    ? openPostgres(location.url, migrations)
    : openEmbedded(location.folder, migrations));
  const { prisma } = database;
  const { epoch, sessionSecret } = await prisma.portal.upsert({
    where: { id: 1 },
    create: { id: 1, epoch: 1, sessionSecret: randomBytes(32).toString("base64url") },
    update: { epoch: { increment: 1 } },
  });
  const bound = Object.entries<(prisma: PrismaClient, ...args: never[]) => Promise<unknown>>(QUERIES).map(
    ([name, query]) => [name, (...args: never[]) => query(prisma, ...args)],
  );
  return {
    ...(Object.fromEntries(bound) as Queries),
    commit: (changes) => commit(prisma, epoch, changes),
    sessionSecret: () => Promise.resolve(sessionSecret),
    upkeep: () => database.upkeep(),
    close: () => database.close(),
  };
}
