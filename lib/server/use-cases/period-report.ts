// A period's report is made of the same sums as the usage and energy reports, so that the three agree.

import { onSaveLedger } from "@/lib/engine";
import { dateTimeText, type Energy, ENERGY_PARTS, someOf, totalEnergy } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { csvDownload } from "./downloads";
import { periodOf } from "./reports";
import type { UseCase } from "./use-case";

type Report = ReplyOf<"getReport">;
type LedgerRow = Energy & { key: string };

const sumOf = <Name extends string>(rows: Record<Name, number>[], name: Name): number =>
  rows.reduce((sum, row) => sum + row[name], 0);

export const getReport: UseCase<"getReport"> = async ({ loop, store }, { cloudPrice, ...days }) => {
  const period = { ...periodOf(days), now: Date.now() };
  await loop.run(onSaveLedger);
  const [byGroup, byRoom, counts, energyByUser, energyByRoom] = await Promise.all([
    store.sumUsage({ by: "group", ...period }),
    loop.pool.sites.size > 0 ? store.sumUsage({ by: "room", ...period }) : [],
    store.countJobsByGroup(period),
    store.sumLedger({ by: "user", ...period }),
    store.sumLedger({ by: "room", ...period }),
  ]);
  const workOf = (name: string | null, coreHours: number, lostCoreHours: number): Report["total"] => {
    const { users = 0, jobs = 0, failedJobs = 0 } = counts.find(({ group }) => group === name) ?? {};
    const cloudCost = cloudPrice === undefined ? null : (coreHours - lostCoreHours) * cloudPrice;
    return { users, jobs, failedJobs, coreHours, lostCoreHours, cloudCost };
  };
  // A room may have taken the name of a site that was removed, and only a room has energy.
  const atSites = byRoom.filter(
    ({ key }) => loop.pool.sites.has(key) && !energyByRoom.some((room) => room.key === key),
  );
  const unfinished = `The period was not over when this report was made, on ${dateTimeText("UTC", period.now)} UTC.`;
  return {
    groups: byGroup.map(({ key, coreHours, lostCoreHours }) => ({
      group: key,
      ...workOf(key, coreHours, lostCoreHours),
    })),
    total: workOf(null, sumOf(byGroup, "coreHours"), sumOf(byGroup, "lostCoreHours")),
    energy: energyIn(energyByUser),
    method: [
      ...(period.now < period.to ? [unfinished] : []),
      ...methodOf(energyByRoom, sumOf(atSites, "coreHours"), cloudPrice),
    ],
  };
};

/** Time without a job has no user. A price that was never set must not read as electricity that was free. */
function energyIn(byUser: LedgerRow[]): Report["energy"] {
  const total = totalEnergy(byUser);
  const part = ({ kWh, cost, carbonKg }: Pick<Energy, "kWh" | "cost" | "carbonKg">): Report["energy"]["total"] => ({
    kWh,
    cost: total.cost > 0 ? cost : null,
    carbonKg: total.carbonKg > 0 ? carbonKg : null,
  });
  return {
    jobs: part(totalEnergy(byUser.filter(({ key }) => key !== ""))),
    waiting: part(totalEnergy(byUser.filter(({ key }) => key === ""))),
    total: part(total),
    saved: part({ kWh: total.savedKWh, cost: total.savedCost, carbonKg: total.savedCarbonKg }),
  };
}

function methodOf(rooms: LedgerRow[], siteCoreHours: number, cloudPrice: number | undefined): string[] {
  const atSites = siteCoreHours.toLocaleString("en-GB", { maximumFractionDigits: 2 });
  return [
    "A core-hour is one processor core given to a job for one hour. Hours are lost when a job is interrupted, such as by the person at the PC, and must do that work again.",
    "A job is counted once, when it runs to its end, whether it has succeeded or failed. Work belongs to the group that its user was in when it started. Days are in UTC.",
    "Electricity is estimated, not metered: the hours that each PC spent on jobs, idle or asleep, times the watts that are set for its room. A job's share is counted when it stops. The time that people spent at the PCs is left out.",
    "Cost and carbon use each room's figures for a kWh as they were at the time. The cost is that of electricity alone, without hardware or staff. Savings are compared with leaving the same PCs on all the time.",
    ...aboutMissing(rooms, "cost", "price for electricity"),
    ...aboutMissing(rooms, "carbonKg", "figure for carbon"),
    ...(siteCoreHours > 0
      ? [`Of the core-hours, ${atSites} were on remote clusters, whose electricity and charges are not included.`]
      : []),
    ...(cloudPrice === undefined
      ? []
      : [
          `The cloud cost is the core-hours that were not lost, times ${cloudPrice} for each. It takes a cloud's core to be as fast as the pool's, and leaves out storage and transfers.`,
        ]),
  ];
}

function aboutMissing(rooms: LedgerRow[], figure: "cost" | "carbonKg", what: string): string[] {
  const used = rooms.filter(({ kWh }) => kWh > 0);
  const lacking = used.filter((room) => room[figure] === 0).map(({ key }) => key);
  if (lacking.length === 0) return [];
  return lacking.length === used.length
    ? [`No room had a ${what}, so none is given.`]
    : [`These rooms had no ${what}, so the total leaves them out: ${someOf(lacking.sort())}.`];
}

const HEADINGS = "row group users jobs failed_jobs core_hours lost_core_hours cloud_cost kwh energy_cost carbon_kg";

/** A row for each group, one for their total, and one for each part of the electricity. */
export const downloadReport: UseCase<"downloadReport"> = async (call, query) => {
  const { groups, total, energy } = await getReport(call, query);
  const rounded = (value: number | null): number | null => value && Number(value.toFixed(4));
  const work = ({ users, jobs, failedJobs, coreHours, lostCoreHours, cloudCost }: Report["total"]): unknown[] =>
    [users, jobs, failedJobs, coreHours, lostCoreHours, cloudCost, null, null, null].map(rounded);
  const rows = [
    ...groups.map((row) => ["group", row.group, ...work(row)]),
    ["all_groups", "", ...work(total)],
    ...ENERGY_PARTS.map(([part]) => {
      const { kWh, cost, carbonKg } = energy[part];
      return [`energy_${part}`, ...Array<null>(7).fill(null), ...[kWh, cost, carbonKg].map(rounded)];
    }),
  ];
  return csvDownload(`report-${query.from}-to-${query.to}.csv`, HEADINGS.split(" "), [rows]);
};
