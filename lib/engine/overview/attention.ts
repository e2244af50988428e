import { quoteString } from "@/lib/classad";
import { formatCount, formatSeconds, type Hold, type Instant, ISOLATION_CHECK } from "@/lib/model";
import { isTrouble } from "../jobs";
import { Pool } from "../pool";
import { FAILURES_BEFORE_FLAG, powerFaultOf, subnetsAwake } from "../power/wake-up";
import { memberMachines } from "../queries";
import { troublesOfSite } from "../sites/report";
import type { Machine } from "../state";
import { unrunnableBatches, unusableRooms } from "./stuck-work";

/** Something that will not mend by itself. */
export interface Concern {
  cause: string;
  action: string;
  machines: string[];
  batch: number | null;
}

const LONG_OFFLINE_MS = 3 * 24 * 3_600_000;
const MOST_HELD = 20;

/** Machines with the same trouble are one concern. Machines come first, the largest group at the top. */
export function findConcerns(pool: Pool, now: Instant, hasAccount: (user: string) => boolean = () => true): Concern[] {
  const byCause = new Map<string, Concern>();
  const awake = subnetsAwake(pool);
  for (const machine of memberMachines(pool).values()) {
    if (machine.record.admin === "disabled") continue;
    for (const [cause, action] of troublesOf(machine, awake, now)) {
      const concern = byCause.get(cause) ?? { cause, action, machines: [], batch: null };
      byCause.set(cause, concern);
      concern.machines.push(machine.record.name);
    }
  }
  const ofMachines = [...byCause.values()].sort((one, other) => other.machines.length - one.machines.length);
  return [
    ...ofMachines,
    ...unusableRooms(pool, hasAccount, now),
    ...failedFeeds(pool),
    ...troubledSites(pool),
    ...unrunnableBatches(pool, now),
    ...heldBatches(pool),
    ...losingBatches(pool),
  ];
}

function* troublesOf(
  machine: Machine,
  awake: Set<string | undefined>,
  now: Instant,
): Generator<[cause: string, action: string]> {
  const { link, record, sensed, faults } = machine;
  if (link.state === "online" && sensed.senses.fault)
    yield [
      `A sensor has failed: ${sensed.senses.fault}`,
      "Unless its room is dedicated, no job starts there. Read the agent's log on the PC, and restart the agent.",
    ];
  if (record.setAside)
    yield [
      `It is set aside. ${record.setAside.reason}`,
      "Read the errors of its latest attempts to see what the PC lacks. The pool tries it with one job now and then. To give it jobs again at once, enable it.",
    ];
  const power = powerFaultOf(machine, awake);
  if (power && power === faults.power)
    yield [power, "Allow the agent to manage power on the PC, or turn sleep off for its room."];
  else if (power && record.failedWakes >= FAILURES_BEFORE_FLAG)
    yield [power, "Turn on Wake-on-LAN in the PC's firmware and network adapter."];
  else if (power) yield [power, "Keep one PC on that subnet awake, in a room that does not sleep."];
  if (faults.update) yield [faults.update, "Ask for the room's update again, or install the agent afresh."];
  if (link.state === "suspect")
    yield ["It stopped answering while it had jobs", "Check its power and network. Its jobs will soon run elsewhere."];
  if (link.state === "offline" && now - record.lastSeenAt > LONG_OFFLINE_MS)
    yield ["It has been offline for over three days", "Check the PC and its agent, or revoke it if it is gone."];
  const failed = machine.selftest?.checks.filter(({ ok }) => !ok) ?? [];
  for (const { name, remedy } of failed)
    if (name !== ISOLATION_CHECK) yield [`It has failed the self-test's check "${name}"`, remedy ?? "See its page."];
  if (record.isolation === "none")
    yield [
      `It cannot isolate jobs, so it runs only those of ${record.enrolledBy}`,
      failed.find(({ name }) => name === ISOLATION_CHECK)?.remedy ??
        "Install the agent as root or as an administrator.",
    ];
  if (record.attributes.JobNetwork === quoteString("loopback"))
    yield [
      "Its jobs have no network, so they cannot reach a licence server",
      "The machine's page gives the cause. Usually it is enough to install slirp4netns and restart the agent.",
    ];
}

function failedFeeds(pool: Pool): Concern[] {
  return [...pool.rooms.values()].flatMap(({ name, timetable: { feed }, isRemoved }) =>
    feed?.fault && !isRemoved
      ? {
          cause: `The timetable of ${name} is out of date. ${feed.fault}`,
          action: "Check its address on the room's page.",
          machines: [],
          batch: null,
        }
      : [],
  );
}

function troubledSites(pool: Pool): Concern[] {
  return [...pool.sites.values()].flatMap((site) =>
    troublesOfSite(site).map((each) => ({ ...each, machines: [], batch: null })),
  );
}

function heldBatches(pool: Pool): Concern[] {
  const withHolds = [...pool.batches.values()].filter(({ record }) => record.counts.held > 0);
  return withHolds.slice(0, MOST_HELD).flatMap(({ record: { id, owner, rowless }, jobs }) => {
    const statuses = [rowless, ...Array.from(jobs.values(), ({ record }) => record.status)];
    const hold = statuses.find((status): status is Hold => status.state === "held" && isTrouble(status));
    if (!hold) return [];
    return {
      cause: `Batch ${id} of ${owner} has held jobs: ${hold.reason}`,
      action: "Correct the cause and release the jobs, or cancel them.",
      machines: [],
      batch: id,
    };
  });
}

function losingBatches(pool: Pool): Concern[] {
  const concerns = [...pool.batches.values()].flatMap(({ record: { id, owner, memo }, jobs }) => {
    const losses = memo.losing && jobs.get(memo.losing.index)?.record.losses;
    if (!losses) return [];
    return {
      cause: `Batch ${id} of ${owner} has a job that keeps being stopped. It has lost ${formatSeconds(losses.seconds)} of work in ${formatCount(losses.count)} attempts`,
      action:
        "Let it use a dedicated room or a site, or install CRIU on the Linux PCs so that jobs go on where they were stopped.",
      machines: [],
      batch: id,
    };
  });
  return concerns.slice(0, MOST_HELD);
}
