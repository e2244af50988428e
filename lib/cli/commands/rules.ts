// What is set for the whole pool: its settings, its concurrency limits and its groups.

import { Command, Option } from "commander";
import { changeLatest } from "@/lib/client/change-latest";
import { countOf, PLACEMENTS, type PoolRules } from "@/lib/model";
import { mebibytes, orNone, wholeNumber } from "../arguments";
import { cap, type OrNone, orNull, positive, sizeText } from "../caps";
import { connect } from "../connection";
import { print, printJson, tell } from "../terminal";

const keptFor = (days: number | null): string => `kept for ${days === null ? "ever" : countOf(days, "day")}`;

async function changeRules(change: (rules: PoolRules) => Partial<PoolRules>, json = false): Promise<void> {
  const client = connect();
  const rules = await changeLatest(
    () => client.call("getRules", {}),
    async (before) => {
      const changed = change(before);
      if (Object.keys(changed).length === 0) return before;
      const { notices, ...after } = await client.call("setRules", { ...changed, etag: before.etag });
      for (const notice of notices) tell(notice);
      return after;
    },
  );
  if (json) return printJson(rules);
  const groups = rules.groups.map(
    ({ name, weight, maxCores }) =>
      `${name} (weight ${weight}${maxCores === null ? "" : `, at most ${countOf(maxCores, "core")}`})`,
  );
  print(`Half-life of past use: ${countOf(rules.halfLifeHours, "hour")}`);
  print(`Hosts for URL inputs: ${rules.allowedHosts.join(", ") || "none"}`);
  print(`Registries of images: ${rules.registries.join(", ") || "none"}`);
  print(`Limits: ${rules.limits.map(({ name, count }) => `${name} ${count}`).join(", ") || "none"}`);
  print(`Groups: ${groups.join(", ") || "none"}`);
  print(`Wake-ups a minute: at most ${rules.wakesPerMinute}`);
  print(`Placement: ${rules.placement}`);
  print(`Finished batches: ${keptFor(rules.historyDays)}`);
  print(`Uploads that nothing uses: ${keptFor(rules.uploadDays)}`);
  print(`Storage for each user: ${sizeText(rules.maxStorageMiB) || "no limit"}`);
}

const collect = (text: string, all: string[] = []): string[] => [...all, text.toLowerCase()];

const changedHosts = (hosts: string[], added: string[] = [], removed: string[] = []): string[] =>
  [...new Set([...hosts, ...added])].filter((host) => !removed.includes(host));

export const config = new Command("config")
  .description("see and change what is set for the whole pool")
  .option("--half-life-hours <number>", "how soon past use stops counting against a user", positive)
  .option("--wakes-per-minute <count>", "the most sleeping machines to wake in a minute", wholeNumber(0, 100_000))
  .addOption(
    new Option(
      "--placement <how>",
      "how jobs are placed on PCs; blind ignores timetables, visitors, run times and watts",
    ).choices(PLACEMENTS),
  )
  .option(
    "--allow-host <host>",
    "let jobs read and write URLs at this host: NAME, *.DOMAIN or NAME:PORT (repeatable)",
    collect,
  )
  .option("--forbid-host <host>", "stop allowing this host (repeatable)", collect)
  .option(
    "--allow-registry <host>",
    "let the portal pull images from this host: NAME, *.DOMAIN or NAME:PORT (repeatable)",
    collect,
  )
  .option("--forbid-registry <host>", "stop allowing this registry (repeatable)", collect)
  .option(
    "--history-days <days>",
    'delete a batch and its files this long after it finishes; "none" keeps batches for ever',
    orNone(positive),
  )
  .option(
    "--upload-days <days>",
    'delete an upload that nothing uses this long after it was last sent; "none" keeps uploads for ever',
    orNone(positive),
  )
  .option(
    "--max-storage <size>",
    'the most that each user may store, such as 50GB; "none" lifts the limit',
    orNone(mebibytes),
  )
  .option("--json", "print JSON")
  .action(
    ({
      wakesPerMinute,
      placement,
      halfLifeHours,
      allowHost,
      forbidHost,
      allowRegistry,
      forbidRegistry,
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
      allowRegistry?: string[];
      forbidRegistry?: string[];
      json?: boolean;
    }) =>
      changeRules(
        ({ allowedHosts, registries }) => ({
          ...(halfLifeHours && { halfLifeHours }),
          ...(placement && { placement }),
          ...(historyDays && { historyDays: orNull(historyDays) }),
          ...(uploadDays && { uploadDays: orNull(uploadDays) }),
          ...(maxStorage && { maxStorageMiB: orNull(maxStorage) }),
          ...(wakesPerMinute !== undefined && { wakesPerMinute }),
          ...((allowHost ?? forbidHost) && { allowedHosts: changedHosts(allowedHosts, allowHost, forbidHost) }),
          ...((allowRegistry ?? forbidRegistry) && {
            registries: changedHosts(registries, allowRegistry, forbidRegistry),
          }),
        }),
        json,
      ),
  );

export const limit = new Command("limit").description("manage licences and other concurrency limits");

limit
  .command("set")
  .description('say how many jobs may use a licence at once; "none" lifts the limit')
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
  .option(
    "--weight <number>",
    "the group's share in proportion to other groups; all users in no group count as one group of weight 1",
    positive,
  )
  .option("--max-cores <count>", 'the most cores that its members may use together; "none" lifts the limit', cap)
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
  .description("remove a group, unless it has members or is the only one that may use a room or a site")
  .argument("<name>")
  .action((name: string) => changeRules(({ groups }) => ({ groups: groups.filter((each) => each.name !== name) })));
