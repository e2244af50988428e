import * as engine from "@/lib/engine";
import { countOf, invalid, listOf, type PoolRules, someOf } from "@/lib/model";
import type { Call, UseCase } from "./use-case";

/** Each takes a few queries. */
const MOST_BATCHES_COUNTED = 100;
const DAY_MS = 24 * 3_600_000;

export const getDependents: UseCase<"getDependents"> = async (call, { kind, name }) => {
  const { pool } = call.loop;
  switch (kind) {
    case "room":
      return engine.dependentsOfRoom(pool, name, Date.now());
    case "site":
      return engine.dependentsOfSite(pool, name.toLowerCase());
    case "user":
      return engine.dependentsOfUser(pool, name.toLowerCase(), Date.now());
    case "licence":
      return engine.dependentsOfLicence(pool, name.toLowerCase());
    case "group":
      return dependentsOfGroup(call, name);
    case "history":
      return { obstacle: null, effects: await effectsOfKeepingBatches(call, daysIn(name)) };
    case "uploads":
      return { obstacle: null, effects: await effectsOfKeepingUploads(call, daysIn(name)) };
  }
};

export async function dependentsOfGroup({ loop, store }: Call, name: string): Promise<engine.Dependents> {
  const shared = [
    ...(await store.listApplications()).map(({ definition, sharing }) => ({
      label: `the application ${definition.title}`,
      sharing,
    })),
    ...(await store.listDataSets()).map((dataSet) => ({
      label: `the data set ${dataSet.name}`,
      sharing: dataSet.sharing,
    })),
  ].flatMap(({ label, sharing }) => (sharing.groups.includes(name) ? label : []));
  const batches = await store.countSharedWithGroup(name);
  if (batches > 0) shared.unshift(countOf(batches, "batch", "batches"));
  const { obstacle, effects } = engine.dependentsOfGroup(loop.pool, name);
  return {
    obstacle,
    effects: shared.length > 0 ? [...effects, `Shared with the group ${name}: ${someOf(shared, 5)}.`] : effects,
  };
}

function daysIn(text: string): number {
  const days = Number(text);
  if (days > 0 && days <= 100_000) return days;
  throw invalid("Give the number of days for which they would be kept, up to 100,000.");
}

async function effectsOfKeepingBatches({ purger }: Call, days: number): Promise<string[]> {
  const { batches, hasMore } = await purger.countDue(days, MOST_BATCHES_COUNTED, Date.now());
  if (batches === 0 && !hasMore) return [];
  const count =
    batches === 0
      ? "Older batches"
      : `${hasMore ? "At least " : ""}${countOf(batches, "finished batch", "finished batches")}`;
  return [`${count} will be deleted for good within the hour, with all results and inputs.`];
}

async function effectsOfKeepingUploads({ store }: Call, days: number): Promise<string[]> {
  const before = Date.now() - days * DAY_MS;
  const [uploads, drafts] = await Promise.all([store.countSpareUploads({ before }), store.countDraftsBefore(before)]);
  const going = [
    uploads > 0 && countOf(uploads, "unused upload"),
    drafts > 0 && countOf(drafts, "draft of a form", "drafts of forms"),
  ].filter((each) => each !== false);
  return going.length > 0 ? [`${listOf(going)} will be deleted for good within the hour.`] : [];
}

const RETENTION = [
  { rule: "historyDays", option: "--history-days", effectsOf: effectsOfKeepingBatches },
  { rule: "uploadDays", option: "--upload-days", effectsOf: effectsOfKeepingUploads },
] as const;

/** What would be deleted because the change keeps it for fewer days, each with the command that restores its rule. */
export async function lossesByRetention(
  call: Call,
  change: Partial<PoolRules>,
): Promise<{ effect: string; undo: string }[]> {
  const before = call.loop.pool.rules;
  const losses = [];
  for (const { rule, option, effectsOf } of RETENTION) {
    const days = change[rule] ?? Infinity;
    if (days >= (before[rule] ?? Infinity)) continue;
    const undo = `gleaner config ${option} ${before[rule] ?? "none"}`;
    losses.push(...(await effectsOf(call, days)).map((effect) => ({ effect, undo })));
  }
  return losses;
}

/** For a script, which cannot be asked: what a change to the rules takes away, and how to undo that. */
export async function noticesOnRules(call: Call, change: Partial<PoolRules>): Promise<string[]> {
  const { groups, limits } = change;
  const { pool } = call.loop;
  const before = pool.rules;
  const isDropped =
    (after: { name: string }[] | undefined) =>
    ({ name }: { name: string }) =>
      after?.every((each) => each.name !== name);
  const notices: string[] = [];
  for (const { name, weight, maxCores } of before.groups.filter(isDropped(groups)))
    notices.push(
      ...(await dependentsOfGroup(call, name)).effects,
      `To have the group back: gleaner group set ${name} --weight ${weight}${maxCores === null ? "" : ` --max-cores ${maxCores}`}`,
    );
  for (const { name, count } of before.limits.filter(isDropped(limits)))
    notices.push(
      ...engine.dependentsOfLicence(pool, name).effects,
      `To have the limit back: gleaner limit set ${name} ${count}`,
    );
  for (const { effect, undo } of await lossesByRetention(call, change))
    notices.push(`${effect} To prevent that, run this now: ${undo}`);
  return notices;
}
