// What would be lost, or would stop working, if something that an admin has set up were removed.

import { countOf, type EnrolmentRecord, type Instant, listOf, namesOfSite, policyOptions, someOf } from "@/lib/model";
import { obstacleToRemovingRoom } from "../commands/remove-room";
import { obstacleToRemovingSite } from "../commands/remove-site";
import { isUsable } from "../enrolment/tokens";
import { roomNamed } from "../machines";
import type { Pool } from "../pool";
import { siteNamed } from "../sites/pilots";
import { obstacleToRemovingGroups, placesNaming, placesOf } from "./groups";

export interface Dependents {
  obstacle: string | null;
  effects: string[];
}

const found = (obstacle: string | undefined, ...effects: (string | false)[]): Dependents => ({
  obstacle: obstacle ?? null,
  effects: effects.filter((effect) => effect !== false),
});

function batchesText(ids: number[]): string {
  const distinct = [...new Set(ids)].sort((one, other) => one - other).map(String);
  return `${distinct.length === 1 ? "batch" : "batches"} ${someOf(distinct, 5)}`;
}

const openTokens = (pool: Pool, now: Instant): EnrolmentRecord[] =>
  [...pool.enrolments.values()].filter((each) => isUsable(each, now));

export function dependentsOfRoom(pool: Pool, name: string, now: Instant): Dependents {
  const { weekly, dated, feed, closures } = roomNamed(pool, name).timetable;
  const classes = weekly.length + dated.filter(({ to }) => to > now).length;
  const tokens = openTokens(pool, now).filter(({ room }) => room === name).length;
  return found(
    obstacleToRemovingRoom(pool, name),
    classes > 0 &&
      `Its timetable is deleted, with ${countOf(classes, "class", "classes")}${feed ? " and its feed" : ""}.`,
    closures.length > 0 && `It loses ${countOf(closures.length, "planned closure")}.`,
    tokens > 0 && `${countOf(tokens, "enrolment token")} for it will add no more machines.`,
  );
}

export function dependentsOfSite(pool: Pool, name: string): Dependents {
  const site = siteNamed(pool, name);
  const others = [...pool.sites.values()].flatMap(({ record }) =>
    record.isRemoved || record === site.record ? [] : namesOfSite(record),
  );
  const ownNames = namesOfSite(site.record).filter((each) => !others.includes(each));
  const bound = pool.matchmaker.queue.allSubqueues().filter(({ shape }) => ownNames.includes(shape.runAt ?? ""));
  return found(
    obstacleToRemovingSite(site),
    bound.length > 0 &&
      `The queued jobs of ${batchesText(bound.map(({ batchId }) => batchId))} can run nowhere else, and will wait.`,
    site.pilots.size > 0 && `The pool gives up ${countOf(site.pilots.size, "pilot")} there.`,
  );
}

export function dependentsOfGroup(pool: Pool, name: string): Dependents {
  const places = placesNaming(pool, [name]).map(({ label }) => label);
  const software = [...pool.software.values()]
    .flatMap(({ names }) => names)
    .filter(({ sharing }) => sharing.groups.includes(name));
  return found(
    obstacleToRemovingGroups(pool, [name]),
    places.length > 0 && `The group ${name} is taken off the list of who may use ${listOf(places)}.`,
    software.length > 0 &&
      `Software is shared with the group ${name}: ${someOf(
        software.map((each) => each.name),
        5,
      )}.`,
  );
}

export function dependentsOfLicence({ matchmaker: { queue, shares } }: Pool, name: string): Dependents {
  const waiting = queue.allSubqueues().filter(({ shape }) => shape.limits.has(name));
  const jobs = waiting.reduce((sum, { indices }) => sum + indices.size, 0);
  const inUse = shares.inUse(name);
  return found(
    undefined,
    inUse > 0 && `Running jobs hold ${countOf(inUse, `${name} licence`)}.`,
    jobs > 0 &&
      `${countOf(jobs, "queued job")} of ${batchesText(waiting.map(({ batchId }) => batchId))} may start at once, however few ${name} licences there are.`,
  );
}

/** For disabling the account. */
export function dependentsOfUser(pool: Pool, name: string, now: Instant): Dependents {
  const batches = [...pool.batches.values()].flatMap(({ record }) => (record.owner === name ? record.id : []));
  const tokens = openTokens(pool, now).filter(({ createdBy }) => createdBy === name).length;
  const places = placesOf(pool).filter(({ room }) => {
    const { users, groups } = policyOptions(room.policy);
    return groups.length === 0 && users.length > 0 && users.every((user) => user === name);
  });
  return found(
    undefined,
    batches.length > 0 && `The unfinished jobs of ${batchesText(batches)} go on until somebody cancels them.`,
    tokens > 0 && `${countOf(tokens, "enrolment token")} that ${name} made will add no more machines.`,
    places.length > 0 && `Nobody else may use ${listOf(places.map(({ label }) => label))}.`,
  );
}
