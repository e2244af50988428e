import { readFile } from "node:fs/promises";
import { Command, Option } from "commander";
import { readSwf, textOfTrace } from "@/lib/formats";
import { countOf, PLACEMENTS } from "@/lib/model";
import type { CampusOptions, ReplayOptions } from "@/lib/sim";
import { wholeNumber } from "../arguments";
import { printJson, printTable, tell } from "../terminal";

interface Options {
  swf?: string;
  cores?: number;
  backfill: boolean;
  scenario?: "campus";
  seed: number;
  placement: ReplayOptions["placement"];
  timetable: CampusOptions["timetable"];
  snapshots?: boolean;
  freezing?: boolean;
  json?: boolean;
}

export const simulate = new Command("simulate")
  .description("run the real scheduler on a workload trace, or on a synthetic campus; needs no portal")
  .option("--json", "print JSON")
  .optionsGroup("A trace:")
  .addOption(
    new Option("--swf <file>", "a trace in the Standard Workload Format, plain or gzipped").conflicts([
      "scenario",
      "seed",
      "placement",
      "timetable",
      "snapshots",
      "freezing",
    ]),
  )
  .option("--cores <count>", "how many cores to run the trace on", wholeNumber(1, 100_000))
  .option("--no-backfill", "start jobs strictly in order of arrival")
  .optionsGroup("A synthetic campus:")
  .addOption(
    new Option("--scenario <name>", "the campus to simulate, which has 400 PCs and a week of jobs")
      .choices(["campus"])
      .conflicts(["cores", "backfill"]),
  )
  .option("--seed <number>", "the seed from which the campus and its jobs are drawn", wholeNumber(0, 2 ** 32), 1)
  .addOption(
    new Option("--placement <how>", "how jobs are placed; all-knowing sees the future, as a yardstick")
      .choices([...PLACEMENTS, "all-knowing"])
      .default("aware"),
  )
  .addOption(
    new Option("--timetable <which>", "which timetable the scheduler is given")
      .choices(["right", "none", "wrong"])
      .default("right"),
  )
  .option("--snapshots", "let the PCs take snapshots, whose time and energy are counted")
  .option("--freezing", "let a job that cannot be saved stay frozen for 12 hours")
  .action(async (options: Options) => {
    const report = await (options.scenario ? simulateCampus(options) : simulateFile(options));
    if (options.json) return printJson(report);
    const rows = Object.entries(report).flatMap(([name, value]) =>
      typeof value === "number" ? [[name, String(Number(value.toFixed(value < 10 ? 3 : 0)))]] : [],
    );
    printTable(["FIGURE", "VALUE"], rows);
  });

async function simulateCampus({ seed, timetable, placement, snapshots, freezing }: Options): Promise<object> {
  const { campusOf, replay } = await import("@/lib/sim");
  return replay(campusOf({ seed, timetable, snapshots, freezing }), { placement });
}

async function simulateFile({ swf, cores, backfill }: Options): Promise<object> {
  if (swf === undefined || cores === undefined) throw new Error("Give --swf FILE --cores N, or --scenario campus.");
  const { jobs, skipped } = readSwf(await textOfTrace(new Blob([await readFile(swf)])));
  if (skipped > 0) tell(`Left out: ${countOf(skipped, "job")} with no run time or no cores.`);
  const { simulateTrace } = await import("@/lib/sim");
  const report = simulateTrace(jobs, { cores, backfill });
  if (report.narrowedJobs > 0)
    tell(
      `Wider than ${countOf(cores, "core")}, and so run on all of them for longer: ${countOf(report.narrowedJobs, "job")}.`,
    );
  return { ...report, skippedJobs: skipped };
}
