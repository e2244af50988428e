import * as engine from "@/lib/engine";
import { countOf, invalid, type PoolRules, someOf } from "@/lib/model";
import type { Call, UseCase } from "./use-case";

/** Each takes a few queries. */
const MOST_BATCHES_COUNTED = 100;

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
      return { obstacle: null, effects: await effectsOfKeeping(call, Number(name)) };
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

export async function effectsOfKeeping({ purger }: Call, days: number): Promise<string[]> {
  if (!(days > 0 && days <= 100_000))
    throw invalid("Give the number of days for which finished batches would be kept, up to 100,000.");
  const { batches, hasMore } = await purger.countDue(days, MOST_BATCHES_COUNTED, Date.now());
  if (batches === 0 && !hasMore) return [];
  const count =
    batches === 0
      ? "Older batches"
      : `${hasMore ? "At least " : ""}${countOf(batches, "finished batch", "finished batches")}`;
  return [`${count} will be deleted for good within the hour, with all results and inputs.`];
}

/** For a script, which cannot be asked: what a change to the rules takes away, and how to undo that. */
export async function noticesOnRules(
  call: Call,
  { groups, limits, historyDays }: Partial<PoolRules>,
): Promise<string[]> {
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
  if (historyDays && historyDays < (before.historyDays ?? Infinity))
    for (const effect of await effectsOfKeeping(call, historyDays))
      notices.push(
        `${effect} To prevent that, run this now: gleaner config --history-days ${before.historyDays ?? "none"}`,
      );
  return notices;
}
