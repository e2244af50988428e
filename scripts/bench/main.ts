// `npm run bench [NAME...]`. Each figure is printed beside a floor from the same run.

import { availableParallelism, cpus } from "node:os";
import { ThrowawayPool } from "../throwaway-pool";
import { campus } from "./campus";
import { chain } from "./chain";
import { classad } from "./classad";
import { command } from "./command";
import { crowd } from "./crowd";
import { data } from "./data";
import { failover } from "./failover";
import { failures } from "./failures";
import { fleetOf, largestFleet } from "./fleet";
import { flood } from "./flood";
import { gangs } from "./gangs";
import { history } from "./history";
import { idleAgent } from "./idle-agent";
import { images } from "./images";
import { jobs } from "./jobs";
import { latency } from "./latency";
import { matching } from "./matching";
import { matlabCalls } from "./matlab";
import { meterStolenTime } from "./meters";
import { million } from "./million";
import { openPages } from "./open-pages";
import { ownersReturn } from "./owners-return";
import { pages } from "./pages";
import { portalStart } from "./portal-start";
import { pythonCalls } from "./python";
import { revisions } from "./revisions";
import { snapshots } from "./snapshots";
import { software } from "./software";
import { submissions } from "./submissions";
import { trace } from "./trace";
import { upload } from "./upload";

type Benchmark = (pool: ThrowawayPool) => Promise<void> | void;

/** These run on the embedded database and then on PostgreSQL, unless GLEANER_BENCH_DATABASE names one. */
const ON_BOTH_DATABASES: Record<string, Benchmark> = {
  start: portalStart,
  jobs,
  latency,
  million,
  revisions,
  failures,
  submissions,
  flood,
  history,
  chain,
  fleet: (pool) => fleetOf(pool, 5_000),
  "large-fleet": (pool) => fleetOf(pool, largestFleet(20_000)),
  "small-fleet": (pool) => fleetOf(pool, 500),
};

const ON_A_PORTAL: Record<string, Benchmark> = {
  owner: ownersReturn,
  "owner-with-snapshots": (pool) => {
    pool.useCriu();
    return ownersReturn(pool);
  },
  snapshots,
  idle: idleAgent,
  command,
  python: pythonCalls,
  crowd,
  pages,
  "open-pages": openPages,
  upload,
  software,
  images,
  data,
  matlab: matlabCalls,
};

const ALONE: Record<string, Benchmark> = {
  classad,
  matching,
  failover,
  gangs,
  campus,
  trace,
};

const BENCHMARKS = { ...ON_BOTH_DATABASES, ...ON_A_PORTAL, ...ALONE };
const DATABASES = process.env.GLEANER_BENCH_DATABASE?.split(",") ?? ["embedded", "postgresql"];

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`);

for (const name of names) {
  const benchmark = BENCHMARKS[name];
  if (!benchmark) throw new Error(`There is no benchmark ${name}. Choose from ${Object.keys(BENCHMARKS).join(", ")}.`);
  for (const database of name in ON_BOTH_DATABASES ? DATABASES : [undefined]) {
    console.log(`\n${name}${database ? `, ${database}` : ""}`);
    const pool = new ThrowawayPool();
    try {
      if (database === "postgresql") await pool.usePostgres();
      if (!(name in ALONE)) await pool.serve();
      const stolenShare = meterStolenTime();
      await benchmark(pool);
      console.log(`Meanwhile the hypervisor took ${Math.round(100 * stolenShare())} % of the cores' time.`);
    } finally {
      await pool.close();
    }
  }
}
