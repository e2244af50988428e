import { ClassAdSyntaxError, parseExpr, problemsIn } from "@/lib/classad";
import {
  didYouMean,
  type EnergyTerms,
  gangTermsOf,
  type Instant,
  invalid,
  isTimeZone,
  NO_TIMETABLE,
  normalise,
  objectionToSharedFolder,
  type ParallelTerms,
  type Policy,
  POLICY_EXPRESSIONS,
  quoted,
  Refusal,
  type RoomRecord,
  type RoomTerms,
  type SharedFolders,
  sharedFoldersOf,
  sleepDepthOf,
  USUAL_ENERGY,
} from "@/lib/model";
import { closuresInZone } from "../closures/time-zone";
import { pushPolicy, termsOf } from "../machines";
import type { Pool } from "../pool";

/** What is left out stays as it is. An empty expression goes back to the preset's. */
export interface RoomChange extends Partial<Policy> {
  name: string;
  timeZone?: string;
  parallel?: Partial<ParallelTerms>;
  energy?: Partial<EnergyTerms>;
  sharedFolders?: Partial<SharedFolders>;
  /** With this, the parallel terms, energy figures and shared folders that are left out go back to the usual. */
  replaces?: boolean;
}

/** Creates or changes a room, and pushes its policy to the agents in it. */
export function onSetRoom(pool: Pool, change: RoomChange & { usualTimeZone: string }, now: Instant): RoomTerms {
  if (pool.sites.get(change.name)?.record.isRemoved === false)
    throw new Refusal("conflict", `${change.name} is a site. Change it with: gleaner site set ${change.name}`);
  const known = pool.rooms.get(change.name);
  const room: RoomRecord =
    known && !known.isRemoved
      ? known
      : {
          name: change.name,
          policy: { preset: "dedicated" },
          timeZone: change.usualTimeZone,
          parallel: {},
          energy: {},
          sharedFolders: {},
          timetable: NO_TIMETABLE,
          agentUpdate: null,
          formerNetworks: known?.formerNetworks ?? [],
          isRemoved: false,
        };
  const wasFast = known && gangTermsOf(known).isFast;
  const oldZone = room.timeZone;
  Object.assign(
    room,
    changedTerms(pool, change.replaces ? { ...room, parallel: {}, energy: {}, sharedFolders: {} } : room, change),
  );
  if (room.timeZone !== oldZone)
    room.timetable = {
      ...room.timetable,
      closures: closuresInZone(room.timetable.closures, oldZone, room.timeZone, now),
    };
  if (wasFast !== undefined && wasFast !== gangTermsOf(room).isFast)
    room.formerNetworks = [...room.formerNetworks, { isFast: wasFast, until: now }];
  pool.rooms.set(room.name, room);
  pool.journal.rows.rooms.add(room);
  pool.knowledge.forgetOutlooks();
  pushPolicy(pool, room);
  return termsOf(pool, room);
}

/** What the room would be after the change. Throws a refusal if that makes no sense. */
export function changedTerms(
  pool: Pool,
  room: RoomRecord,
  change: RoomChange,
): Pick<RoomRecord, "policy" | "timeZone" | "parallel" | "energy" | "sharedFolders"> {
  // Choosing a preset drops the options and expressions that were set over the one before.
  const kept: Policy = change.preset ? { preset: change.preset } : room.policy;
  const { hoursFrom, hoursTo, days, groups } = change.options ?? {};
  const replacesSchedule = kept.options?.schedule && (hoursFrom ?? hoursTo ?? days) !== undefined;
  const options = { ...kept.options, ...(replacesSchedule && { schedule: null }), ...change.options };
  const policy: Policy = { preset: kept.preset, options };
  for (const name of POLICY_EXPRESSIONS) policy[name] = checked(name, change[name] ?? kept[name]);
  const timeZone = change.timeZone ?? room.timeZone;
  if (!isTimeZone(timeZone)) throw invalid(`${quoted(timeZone)} is not a time zone. Use a name such as Europe/London.`);
  checkGroups(pool, groups ?? []);
  return {
    policy,
    timeZone,
    parallel: { ...room.parallel, ...change.parallel },
    energy: checkedEnergy({ ...room.energy, ...change.energy }),
    sharedFolders: checkedSharedFolders({ ...room.sharedFolders, ...change.sharedFolders }),
  };
}

export function checkGroups(pool: Pool, groups: string[]): void {
  const known = pool.rules.groups.map(({ name }) => name);
  const unknown = groups.find((group) => !known.includes(group));
  if (unknown === undefined) return;
  const remedy = didYouMean(unknown, known) || ` Create it with: gleaner group set ${unknown}`;
  throw new Refusal("not-found", `There is no group ${unknown}.${remedy}`);
}

const faultIn = (expression: string, fault: string): Refusal =>
  invalid(`The ${expression.toUpperCase()} expression cannot be used: ${fault.replace(/(?<![.?])$/, ".")}`);

function checked(name: string, text: string | undefined): string | undefined {
  if (!text?.trim()) return undefined;
  try {
    const expr = parseExpr(text);
    const [problem] = problemsIn(expr);
    if (problem) throw faultIn(name, problem);
    if (
      name === "hibernate" &&
      expr.kind === "literal" &&
      !sleepDepthOf(expr.value) &&
      !/^(none|s?0)$/i.test(String(expr.value))
    )
      throw faultIn(name, 'expected "RAM", "DISK" or "NONE"');
    return text;
  } catch (error) {
    throw error instanceof ClassAdSyntaxError
      ? faultIn(name, `${error.message}, at character ${error.offset + 1}`)
      : error;
  }
}

function checkedEnergy(terms: Partial<EnergyTerms>): Partial<EnergyTerms> {
  const { busyWatts, idleWatts, asleepWatts } = { ...USUAL_ENERGY, ...terms };
  if (asleepWatts <= idleWatts && idleWatts <= busyWatts) return terms;
  throw invalid(
    `A PC cannot draw more when idle than when busy, or more when asleep than when idle, but the watts for busy, idle and asleep would be ${busyWatts}, ${idleWatts} and ${asleepWatts}. Give all three.`,
  );
}

function checkedSharedFolders(sharedFolders: Partial<SharedFolders>): Partial<SharedFolders> {
  if (Object.keys(sharedFolders).length === 0) return sharedFolders;
  const { sameNames, accounts, ...given } = sharedFoldersOf({ sharedFolders });
  const paths = [...new Set(given.paths.map((path) => normalise(path.trim())))];
  for (const path of paths) {
    const objection = objectionToSharedFolder(path);
    if (objection) throw invalid(`${quoted(path)} cannot be a shared folder, because it ${objection}.`);
  }
  if (Object.values(accounts).includes("root")) throw invalid("A job never runs as root. Name the user's own account.");
  if (paths.length > 0 && !sameNames && Object.keys(accounts).length === 0)
    throw invalid(
      "Say which accounts jobs run under. Either each user's account has the same name as in the portal, or you name an account for each user.",
    );
  return { paths, sameNames, accounts };
}
