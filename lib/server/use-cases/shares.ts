import { onSetRules, onSetShare } from "@/lib/engine";
import { areEqual, JOB_STATES, noJobs, Refusal, type ShareTerms } from "@/lib/model";
import type { Share } from "@/lib/protocol";
import { noticesOnRules } from "./dependents";
import { checkEtag, etagOf } from "./etags";
import { type Call, ownerFilter, timeText, type UseCase } from "./use-case";

export const getRules: UseCase<"getRules"> = ({ loop: { pool } }) =>
  Promise.resolve({ ...pool.rules, etag: etagOf(pool.rules) });

export const setRules: UseCase<"setRules"> = async (call, { etag, ...change }) => {
  const notices = await noticesOnRules(call, change);
  return call.run((pool, now) => {
    checkEtag("the pool's rules", etag, etagOf(pool.rules));
    const before = pool.rules;
    const rules = onSetRules(pool, change, now);
    call.audit.note({
      edits: [
        ...editsOf("group", before.groups, rules.groups),
        ...editsOf("licence limit", before.limits, rules.limits),
      ],
    });
    return { ...rules, etag: etagOf(rules), notices };
  });
};

/** A request has the whole list, which does not show what was done to it. */
function editsOf(kind: string, before: { name: string }[], after: { name: string }[]): string[] {
  const names = new Set([...before, ...after].map(({ name }) => name));
  return [...names].flatMap((name) => {
    const [old, present] = [before, after].map((list) => list.find((each) => each.name === name));
    if (areEqual(old, present)) return [];
    return `${!old ? "added" : present ? "changed" : "removed"} the ${kind} ${name}`;
  });
}

const etagOfShare = ({ factor, group, maxCores, maxOpenJobs, maxStorageMiB }: ShareTerms): string =>
  etagOf({ factor, group, maxCores, maxOpenJobs, maxStorageMiB });

function shareOf({ loop }: Call, user: string): Share {
  const { shares } = loop.pool.matchmaker;
  const { totalCoreSeconds, firstUsedAt, countedAt, formerGroups, ...record } = shares.recordAt(user, Date.now());
  const cores = shares.coresOf(user);
  const lastUsedAt = firstUsedAt && (cores > 0 ? countedAt : shares.recordOf(user).countedAt);
  return {
    ...record,
    etag: etagOfShare(record),
    cores,
    totalCoreHours: totalCoreSeconds / 3_600,
    firstUsedAt: timeText(firstUsedAt),
    lastUsedAt: timeText(lastUsedAt),
  };
}

export const listShares: UseCase<"listShares"> = (call) => {
  const own = ownerFilter(call);
  const users = own ? [own] : [...call.loop.pool.matchmaker.shares.records.keys()].sort();
  return Promise.resolve({ shares: users.map((user) => shareOf(call, user)) });
};

export const setShare: UseCase<"setShare"> = async (call, { etag, ...terms }) => {
  // A pool's file may have given a share to somebody who has yet to sign in.
  const hasShare = call.loop.pool.matchmaker.shares.records.has(terms.user);
  if (!hasShare && !(await call.store.findUser(terms.user)))
    throw new Refusal("not-found", `There is no user ${terms.user}.`);
  await call.run((pool, now) => {
    const known = pool.matchmaker.shares.records.get(terms.user);
    checkEtag(`the share of ${terms.user}`, etag, known ? etagOfShare(known) : null);
    onSetShare(pool, terms, now);
  });
  return shareOf(call, terms.user);
};

export const getTotals: UseCase<"getTotals"> = ({ loop }) => {
  const counts = noJobs();
  for (const { record } of loop.pool.batches.values())
    for (const state of JOB_STATES) counts[state] += record.counts[state];
  return Promise.resolve({ counts });
};
