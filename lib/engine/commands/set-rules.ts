import { type Instant, policyOptions, type PoolRules, Refusal, type ShareTerms } from "@/lib/model";
import { settleShare } from "../attempts";
import { dropGroupsFromPlaces, obstacleToRemovingGroups } from "../dependents/groups";
import { allRooms, pushPolicy } from "../machines";
import { Pool } from "../pool";
import { checkGroups } from "./set-room";

/** What is left out stays as it is. */
export function onSetRules(pool: Pool, change: Partial<PoolRules>, now: Instant): PoolRules {
  const { shares } = pool.matchmaker;
  const rules = { ...shares.rules, ...withoutUndefined(change) };
  const removed = shares.rules.groups.flatMap(({ name }) =>
    rules.groups.some((each) => each.name === name) ? [] : name,
  );
  const obstacle = obstacleToRemovingGroups(pool, removed);
  if (obstacle) throw new Refusal("conflict", obstacle);

  if (rules.halfLifeHours !== shares.rules.halfLifeHours)
    for (const user of shares.records.keys()) settleShare(pool, user, now);
  shares.rules = rules;
  shares.regroup();
  pool.journal.rows.rules.add(rules);
  dropGroupsFromPlaces(pool, removed);
  return rules;
}

export function onSetShare(pool: Pool, { user, ...terms }: { user: string } & Partial<ShareTerms>, now: Instant): void {
  if (terms.group) checkGroups(pool, [terms.group]);
  const share = settleShare(pool, user, now);
  if (terms.group !== undefined && terms.group !== share.group)
    share.formerGroups = [...share.formerGroups, { group: share.group, until: now }];
  Object.assign(share, withoutUndefined(terms));
  pool.matchmaker.shares.regroup();
  if (terms.group === undefined) return;
  for (const room of allRooms(pool)) if (policyOptions(room.policy).groups.length > 0) pushPolicy(pool, room);
}

const withoutUndefined = <Fields extends object>(fields: Fields): Partial<Fields> =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Partial<Fields>;
