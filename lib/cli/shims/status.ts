import { ClassAd } from "@/lib/classad";
import { connect } from "../connection";
import { print, printTable } from "../terminal";
import { AD_FLAGS, constraintOf, duration, numberOf, printForScripts, textIn } from "./ads";
import { Flags, type FlagSpec } from "./flags";

const FLAGS: FlagSpec = {
  ...AD_FLAGS,
  total: [0, 1],
  totals: [0, 6],
  available: [0, 2],
  claimed: [0, 2],
  run: [0, 1],
  offline: [0, 3],
  compact: [0, 3],
  wide: [0, 1],
  startd: [0, 5],
};

const STATES = ["Owner", "Claimed", "Unclaimed", "Matched", "Preempting", "Drained", "Backfill", "BkIdle"];
const WIDTHS = [5, 5, 7, 9, 7, 10, 6, 8, 6];

export async function condorStatus(args: string[]): Promise<void> {
  const flags = new Flags(args, FLAGS);
  const { machines } = await connect().call("listMachines", { adTexts: true });
  const ads = machines
    .filter(
      ({ name, link }) =>
        (link === "online") !== flags.has("offline") && (flags.words.length === 0 || flags.words.includes(name)),
    )
    .filter(({ attempts, free }) =>
      flags.has("claimed", "run") ? attempts > 0 : !flags.has("available") || free.cpus > 0,
    )
    .map(({ adTexts = {} }) => ClassAd.fromTexts(adTexts))
    .filter(constraintOf(flags))
    .slice(0, flags.number("limit"));
  if ((await printForScripts(flags, ads)) || ads.length === 0) return;
  if (flags.has("total", "totals")) return printSummary(ads);
  if (flags.has("compact")) printCompact(ads, new Map(machines.map(({ name, attempts }) => [name, attempts])));
  else printMachines(ads);
  printSummary(ads);
}

function printMachines(ads: ClassAd[]): void {
  const width = Math.max(18, ...ads.map((ad) => textIn(ad, "Name").length));
  print(`${"Name".padEnd(width)} OpSys      Arch     State     Activity LoadAv Mem   ActvtyTime\n`);
  for (const ad of ads) {
    const words = Object.entries({ Name: width, OpSys: 10, Arch: 8, State: 9, Activity: 8 }).map(([name, room]) =>
      textIn(ad, name).padEnd(room),
    );
    const since = duration(Date.now() / 1000 - numberOf(ad, "EnteredCurrentActivity"));
    print(
      `${words.join(" ")} ${numberOf(ad, "LoadAvg").toFixed(3).padStart(6)} ${textIn(ad, "Memory").padStart(4)} ${since.padStart(11)}`,
    );
  }
  print("");
}

/** HTCondor's columns, as far as the pool has figures for them. A slot is a running job. */
function printCompact(ads: ClassAd[], jobsOn: Map<string, number>): void {
  const gigabytes = (ad: ClassAd, name: string): string => (numberOf(ad, name) / 1024).toFixed(2);
  printTable(
    ["Machine", "Platform", "Slots", "Cpus", "Gpus", "TotalGb", "FreCpu", "FreeGb", "CpuLoad", "ST"],
    ads.map((ad) => [
      textIn(ad, "Machine"),
      systemOf(ad),
      jobsOn.get(textIn(ad, "Machine")) ?? 0,
      numberOf(ad, "Cpus"),
      numberOf(ad, "GPUs"),
      gigabytes(ad, "Memory"),
      numberOf(ad, "FreeCpus"),
      gigabytes(ad, "FreeMemory"),
      (numberOf(ad, "LoadAvg") / numberOf(ad, "Cpus")).toFixed(2),
      textIn(ad, "State").charAt(0) + textIn(ad, "Activity").charAt(0).toLowerCase(),
    ]),
  );
  print("");
}

const systemOf = (ad: ClassAd): string => `${textIn(ad, "Arch")}/${textIn(ad, "OpSys")}`;

function printSummary(ads: ClassAd[]): void {
  const line = (label: string, own: ClassAd[]): void => {
    const counts = [own.length, ...STATES.map((state) => own.filter((ad) => textIn(ad, "State") === state).length)];
    print(
      `${label.padStart(14)} ${counts.map((count, column) => String(count).padStart(WIDTHS[column] ?? 0)).join(" ")}`,
    );
  };
  print("               Total Owner Claimed Unclaimed Matched Preempting  Drain Backfill BkIdle\n");
  for (const system of [...new Set(ads.map(systemOf))].sort())
    line(
      system,
      ads.filter((ad) => systemOf(ad) === system),
    );
  print("");
  line("Total", ads);
}
