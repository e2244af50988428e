import { findConcerns, summariseRooms, totalsOf } from "@/lib/engine";
import { invalid, type Span, SPAN_STEPS } from "@/lib/model";
import { wordEntry } from "../audit/wordings";
import { csvDownload } from "./downloads";
import { byName, ownerFilter, timeText, type UseCase } from "./use-case";

const DAY_MS = 24 * 3_600_000;

export const getOverview: UseCase<"getOverview"> = ({ loop }) => {
  const rooms = summariseRooms(loop.pool, Date.now()).sort(byName);
  for (const { machines } of rooms) machines.sort(byName);
  return Promise.resolve({ rooms, totals: totalsOf(loop.pool) });
};

export const listConcerns: UseCase<"listConcerns"> = async ({ loop, store, alerts }) => {
  const accounts = new Set((await store.listUsers()).flatMap(({ name, isDisabled }) => (isDisabled ? [] : name)));
  const alerted = alerts.troubles.map(({ cause, action }) => ({
    cause: cause.replace(/\.$/, ""),
    action,
    machines: [],
    batch: null,
  }));
  return { concerns: [...alerted, ...findConcerns(loop.pool, Date.now(), (user) => accounts.has(user))] };
};

export const listSamples: UseCase<"listSamples"> = async ({ sampler }, { span }) => ({
  stepSeconds: SPAN_STEPS[span].stepSeconds,
  samples: (await sampler.list(span, Date.now())).map((sample) => ({ ...sample, at: timeText(sample.at) })),
});

/** From the first day's start to the last day's end. */
export function periodOf({ from, to }: { from: string; to: string }): Span {
  if (to < from) throw invalid("The period ends before it starts.");
  return { from: Date.parse(from), to: Date.parse(to) + DAY_MS };
}

export const getUsage: UseCase<"getUsage"> = async (call, { by, from, to, user }) => {
  const period = { ...periodOf({ from, to }), now: Date.now() };
  return { rows: await call.store.sumUsage({ by, ...period, owner: ownerFilter(call) ?? user }) };
};

export const downloadUsage: UseCase<"downloadUsage"> = async (call, period) => {
  const rounded = (hours: number): number => Number(hours.toFixed(4));
  const rows = (await getUsage(call, period)).rows.map((row) => [
    row.key,
    row.attempts,
    row.evictions,
    rounded(row.coreHours),
    rounded(row.lostCoreHours),
  ]);
  const headings = [period.by, "attempts", "evictions", "core_hours", "lost_core_hours"];
  return csvDownload(`usage-by-${period.by}-${period.from}-to-${period.to}.csv`, headings, [rows]);
};

export const listAudits: UseCase<"listAudits"> = async ({ store }, { limit, ...query }) => {
  const found = await store.listAudits({ ...query, limit: limit + 1 });
  const entries = found.slice(0, limit).map((entry) => ({ ...entry, ...wordEntry(entry), at: timeText(entry.at) }));
  return { entries, next: found.length > limit ? (entries.at(-1)?.id ?? null) : null };
};

export const downloadAudits: UseCase<"downloadAudits"> = (call, filter) => {
  async function* pages(): AsyncGenerator<unknown[][]> {
    for (let before: number | null | undefined; before !== null;) {
      const { entries, next } = await listAudits(call, { ...filter, before, limit: 1_000 });
      yield entries.map(({ at, admin, action, target, detail, sentence, settings }) => [
        at,
        admin,
        action,
        target,
        detail,
        [sentence, ...settings].join(" "),
      ]);
      before = next;
    }
  }
  return Promise.resolve(
    csvDownload("audit.csv", ["time", "admin", "action", "target", "detail", "description"], pages()),
  );
};
