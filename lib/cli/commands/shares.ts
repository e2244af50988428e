import { Command, InvalidArgumentError, Option } from "commander";
import { countOf, formatBytes, PLACEMENTS, type PoolRules } from "@/lib/model";
import type { Share } from "@/lib/protocol";
import { mebibytes, orNone, wholeNumber } from "../arguments";
import { connect } from "../connection";
import { print, printJson, printTable } from "../terminal";

/** `none` lifts a limit. */
function cap(text: string): number | "none" {
  return text === "none" ? text : wholeNumber(0, 1_000_000_000)(text);
}

function positive(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError("Expected a number above 0.");
  return Number(text);
}

const orNull = <Value>(value: Value | "none"): Value | null => (value === "none" ? null : value);

const sizeText = (limitMiB: number | null): string => (limitMiB === null ? "" : formatBytes(limitMiB * 1024 ** 2));
const keptFor = (days: number | null): string => `kept for ${days === null ? "ever" : countOf(days, "day")}`;

type OrNone<Name extends string> = Partial<Record<Name, number | "none">>;

export const share = new Command("share").description("see and set how cores are shared between users");

share
  .command("list", { isDefault: true })
  .description("list users' recent use and limits")
  .option("--json", "print JSON")
  .action(async ({ json }: { json?: boolean }) => {
    const { shares } = await connect().call("listShares", {});
    return json ? printJson(shares) : printShares(shares);
  });

share
  .command("set")
  .description("change a user's factor, group or limits; none lifts one")
  .argument("<user>")
  .option(
    "--factor <number>",
    "multiplies their recent use; the usual one is 1000, and a lower one is a larger share",
    positive,
  )
  .option("--group <name>")
  .option("--max-cores <count>", "in use at once", cap)
  .option("--max-open-jobs <count>", "queued, running and held together", cap)
  .option("--max-storage <size>", "such as 50GB; none gives them the pool's", orNone(mebibytes))
  .action(
    async (
      user: string,
      options: { factor?: number; group?: string } & OrNone<"maxCores" | "maxOpenJobs" | "maxStorage">,
    ) => {
      const terms = {
        factor: options.factor,
        group: orNull(options.group),
        maxCores: orNull(options.maxCores),
        maxOpenJobs: orNull(options.maxOpenJobs),
        maxStorageMiB: orNull(options.maxStorage),
      };
      printShares([await connect().call("setShare", { user, ...terms })]);
    },
  );

function printShares(shares: Share[]): void {
  const rows = shares.map((each) => [
    each.user,
    each.group ?? "",
    each.cores,
    each.recentCores.toFixed(2),
    each.factor,
    each.totalCoreHours.toFixed(1),
    each.maxCores ?? "",
    each.maxOpenJobs ?? "",
    sizeText(each.maxStorageMiB),
  ]);
  printTable(
    ["USER", "GROUP", "CORES", "RECENT CORES", "FACTOR", "CORE-HOURS", "MAX CORES", "MAX OPEN JOBS", "MAX STORAGE"],
    rows,
  );
}

async function changeRules(change: (rules: PoolRules) => Partial<PoolRules>, json = false): Promise<void> {
  const client = connect();
  const before = await client.call("getRules", {});
  const changed = change(before);
  const rules = Object.keys(changed).length > 0 ? await client.call("setRules", changed) : before;
  if (json) return printJson(rules);
  const groups = rules.groups.map(
    ({ name, weight, maxCores }) =>
      `${name} (weight ${weight}${maxCores === null ? "" : `, at most ${countOf(maxCores, "core")}`})`,
  );
  print(`Half-life of past use: ${countOf(rules.halfLifeHours, "hour")}`);
  print(`Hosts for URL inputs: ${rules.allowedHosts.join(", ") || "none"}`);
  print(`Limits: ${rules.limits.map(({ name, count }) => `${name} ${count}`).join(", ") || "none"}`);
  print(`Groups: ${groups.join(", ") || "none"}`);
  print(`Wake-ups a minute: at most ${rules.wakesPerMinute}`);
  print(`Placement: ${rules.placement}`);
  print(`Finished batches: ${keptFor(rules.historyDays)}`);
  print(`Uploads that nothing uses: ${keptFor(rules.uploadDays)}`);
  print(`Storage for each user: ${sizeText(rules.maxStorageMiB) || "no limit"}`);
}

const collect = (text: string, all: string[] = []): string[] => [...all, text.toLowerCase()];

export const config = new Command("config")
  .description("see and change what is set for the whole pool")
  .option("--half-life-hours <number>", "how soon past use stops counting against a user", positive)
  .option("--wakes-per-minute <count>", "the most sleeping machines to wake in a minute", wholeNumber(0, 100_000))
  .addOption(
    new Option("--placement <how>", "blind ignores timetables, visitors, run times and watts").choices(PLACEMENTS),
  )
  .option("--allow-host <host>", "let jobs fetch URL inputs from it: NAME, *.DOMAIN or NAME:PORT (repeatable)", collect)
  .option("--forbid-host <host>", "take that back (repeatable)", collect)
  .option(
    "--history-days <days>",
    "delete a batch and its files this long after it finishes; none keeps it",
    orNone(positive),
  )
  .option(
    "--upload-days <days>",
    "delete an upload that nothing has used for this long; none keeps it",
    orNone(positive),
  )
  .option("--max-storage <size>", "for each user, such as 50GB; none lifts it", orNone(mebibytes))
  .option("--json", "print JSON")
  .action(
    ({
      wakesPerMinute,
      placement,
      halfLifeHours,
      allowHost,
      forbidHost,
      historyDays,
      uploadDays,
      maxStorage,
      json,
    }: OrNone<"historyDays" | "uploadDays" | "maxStorage"> & {
      halfLifeHours?: number;
      wakesPerMinute?: number;
      placement?: PoolRules["placement"];
      allowHost?: string[];
      forbidHost?: string[];
      json?: boolean;
    }) =>
      changeRules(
        ({ allowedHosts }) => ({
          ...(halfLifeHours && { halfLifeHours }),
          ...(placement && { placement }),
          ...(historyDays && { historyDays: orNull(historyDays) }),
          ...(uploadDays && { uploadDays: orNull(uploadDays) }),
          ...(maxStorage && { maxStorageMiB: orNull(maxStorage) }),
          ...(wakesPerMinute !== undefined && { wakesPerMinute }),
          ...((allowHost ?? forbidHost) && {
            allowedHosts: [...new Set([...allowedHosts, ...(allowHost ?? [])])].filter(
              (host) => !forbidHost?.includes(host),
            ),
          }),
        }),
        json,
      ),
  );

export const limit = new Command("limit").description("manage licences and other concurrency limits");

limit
  .command("set")
  .description("say how many there are; none lifts the limit")
  .argument("<name>")
  .argument("<count>", "", cap)
  .action((name: string, count: number | "none") =>
    changeRules(({ limits }) => ({
      limits: [
        ...limits.filter((each) => each.name !== name.toLowerCase()),
        ...(count === "none" ? [] : [{ name, count }]),
      ],
    })),
  );

export const group = new Command("group").description("manage groups of users that share cores together");

group
  .command("set")
  .description("create or change a group")
  .argument("<name>")
  .option("--weight <number>", "its share beside other groups; users in no group have 1 together", positive)
  .option("--max-cores <count>", "for all its members together; none lifts it", cap)
  .action((name: string, { weight, maxCores }: { weight?: number; maxCores?: number | "none" }) =>
    changeRules(({ groups }) => {
      const before = groups.find((each) => each.name === name) ?? { weight: 1, maxCores: null };
      const after = {
        name,
        weight: weight ?? before.weight,
        maxCores: maxCores === undefined ? before.maxCores : orNull(maxCores),
      };
      return { groups: [...groups.filter((each) => each.name !== name), after] };
    }),
  );

group
  .command("remove")
  .description("remove a group that has no members")
  .argument("<name>")
  .action((name: string) => changeRules(({ groups }) => ({ groups: groups.filter((each) => each.name !== name) })));
