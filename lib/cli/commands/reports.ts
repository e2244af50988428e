import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { Command, InvalidArgumentError, Option } from "commander";
import { ENERGY_KEYS, ENERGY_PARTS, type EnergyKey } from "@/lib/model";
import { amount } from "../arguments";
import { connect } from "../connection";
import { print, printJson, printTable, tell } from "../terminal";

interface Days {
  from: string;
  to: string;
}

function day(text: string): string {
  if (!/^\d{4}-\d\d-\d\d$/.test(text) || Number.isNaN(Date.parse(text)))
    throw new InvalidArgumentError("Expected a day such as 2030-01-31.");
  return text;
}

const daysAgo = (days: number): string => new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10);

const overDays = (name: string): Command =>
  new Command(name)
    .option("--from <day>", "the first day, in UTC", day, daysAgo(29))
    .option("--to <day>", "the last day", day, daysAgo(0));

const printBody = ({ body }: Response): Promise<void> =>
  pipeline(Readable.from(body ?? []), process.stdout, { end: false });

export const energy = overDays("energy")
  .description("estimate the pool's energy, or that of your own jobs")
  .addOption(new Option("--by <key>", "what to add up by").choices(ENERGY_KEYS).default("room"))
  .option("--csv", "print CSV")
  .option("--json", "print JSON")
  .action(async ({ csv, json, ...query }: Days & { by: EnergyKey; csv?: boolean; json?: boolean }) => {
    if (csv) return printBody(await connect().open("downloadEnergy", query));
    const report = await connect().call("getEnergy", query);
    if (json) return printJson(report);
    const figures = ["usefulKWh", "evictedKWh", "idleKWh", "asleepKWh", "kWh", "cost", "carbonKg", "savedKWh"] as const;
    printTable(
      [query.by.toUpperCase(), "USEFUL", "EVICTED", "IDLE", "ASLEEP", "ALL", "COST", "KG CO2", "SAVED"],
      [...report.rows, { key: "Total", energy: report.total }].map((row) => [
        row.key || "(no job)",
        ...figures.map((name) => row.energy[name].toFixed(2)),
      ]),
    );
    tell("Estimates in kWh, from each room's watts. Savings are compared with leaving the same PCs on all the time.");
  });

const fixed = (value: number | null): string => value?.toFixed(2) ?? "";

export const report = overDays("report")
  .description("sum up the pool's work, energy and cost over a period")
  .option("--cloud-price <price>", "what a cloud would charge for a core-hour", amount)
  .option("--csv", "print CSV")
  .option("--json", "print JSON")
  .action(async ({ csv, json, ...query }: Days & { cloudPrice?: number; csv?: boolean; json?: boolean }) => {
    if (csv) return printBody(await connect().open("downloadReport", query));
    const reply = await connect().call("getReport", query);
    if (json) return printJson(reply);
    print(`From ${query.from} to ${query.to}\n`);
    printTable(
      ["GROUP", "USERS", "JOBS", "CORE-HOURS", "LOST", query.cloudPrice ? "CLOUD COST" : ""],
      [...reply.groups, { group: "Total", ...reply.total }].map((row) => [
        row.group || "(no group)",
        row.users,
        row.jobs,
        ...[row.coreHours, row.lostCoreHours, row.cloudCost].map(fixed),
      ]),
    );
    print("");
    printTable(
      ["ELECTRICITY", "KWH", "COST", "KG CO2"],
      ENERGY_PARTS.map(([part, label]) => {
        const { kWh, cost, carbonKg } = reply.energy[part];
        return [label, ...[kWh, cost, carbonKg].map(fixed)];
      }),
    );
    print(`\n${reply.method.join("\n")}`);
  });

export const trace = overDays("trace")
  .description("print the pool's finished jobs in the Standard Workload Format")
  .action(async (days: Days) => printBody(await connect().open("downloadHistory", days)));
