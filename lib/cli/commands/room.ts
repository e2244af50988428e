import { readFile } from "node:fs/promises";
import { Command, Option } from "commander";
import {
  countOf,
  describeGangTerms,
  describePolicy,
  describeSharedFolders,
  type EnergyTerms,
  gangTermsOf,
  hasIdleOptions,
  INTERRUPTIONS,
  POLICY_PRESETS,
  policyExpressions,
  type PolicyExpressions,
  policyOptions,
  type PolicyOptions,
  type PolicyPreset,
  sharedFoldersOf,
  SLEEP_DEPTHS,
} from "@/lib/model";
import type { RequestOf } from "@/lib/protocol";
import { amount, names, wholeNumber } from "../arguments";
import { orNull } from "../caps";
import { connect } from "../connection";
import { addParallelOptions, parallelIn } from "../room-parallel";
import { addSharedFolderOptions, type SharedFolderOptions, sharedFoldersIn } from "../room-shared-folders";
import { print, printJson, printTable, tell } from "../terminal";
import { days, hours } from "../week-arguments";
import { close, closureText, reopen } from "./closures";
import { timetable } from "./timetable";

type Options = Partial<PolicyExpressions> &
  Partial<EnergyTerms> &
  SharedFolderOptions &
  Partial<Omit<PolicyOptions, "hoursFrom" | "hoursTo" | "maxCores">> & {
    policy?: PolicyPreset;
    hours?: [number, number];
    maxCores?: number | "none";
    price?: number;
    carbon?: number;
    timeZone?: string;
    json?: boolean;
  };

function changeIn({ policy: preset, timeZone, hours, maxCores, ...rest }: Options): Omit<RequestOf<"setRoom">, "room"> {
  const {
    start,
    suspend,
    continue: resume,
    preempt,
    kill,
    rank,
    hibernate,
    busyWatts,
    idleWatts,
    asleepWatts,
    price,
    carbon,
    ...plain
  } = rest;
  const energy = { busyWatts, idleWatts, asleepWatts, pricePerKWh: price, carbonKgPerKWh: carbon };
  const options = {
    ...plain,
    hoursFrom: hours?.[0],
    hoursTo: hours?.[1],
    maxCores: orNull(maxCores),
  };
  return { preset, timeZone, options, energy, start, suspend, continue: resume, preempt, kill, rank, hibernate };
}

export const room = new Command("room").description("set up rooms, whose policies say when their PCs take jobs");

const set = room
  .command("set")
  .description("create or change a room")
  .argument("<name>")
  .addOption(
    new Option(
      "--policy <preset>",
      "when the room's PCs take jobs; choosing a preset drops your earlier changes to the policy",
    ).choices(POLICY_PRESETS),
  )
  .option(
    "--time-zone <zone>",
    "the zone of the room's timetable and office hours, such as Europe/London (at first: the portal's)",
  )
  .option("--json", "print JSON")
  .optionsGroup("Changes to the preset:")
  .option("--idle-minutes <number>", "how long a PC must have had no input before a job starts", amount)
  .option("--max-load <cores>", "the most cores that the owner's programs may be using when a job starts", amount)
  .option("--hours <from-to>", "office hours, such as 08:00-18:00", hours)
  .option("--days <days>", "the days that have office hours, such as mon-fri", days)
  .option("--while-signed-in", "run jobs while somebody is signed in")
  .option("--no-while-signed-in", "run jobs only while nobody is signed in")
  .option("--on-battery", "run jobs even while a PC is on battery")
  .option("--no-on-battery", "run jobs only while a PC is on the mains")
  .addOption(new Option("--interruption <how>", "what a job does when the owner returns").choices(INTERRUPTIONS))
  .option("--suspend-minutes <number>", "how long a job stays suspended before it is evicted", amount)
  .option("--grace-seconds <number>", "how long an evicted job has to save its state", amount)
  .option("--freeze-hours <number>", "how long a job that cannot be saved may stay frozen (at first: 0)", amount)
  .option("--max-cores <count>", 'the most cores that jobs may use on each machine; "none" lifts the limit', (text) =>
    text === "none" ? text : wholeNumber(0, 100_000)(text),
  )
  .option("--users <names>", "take only these users' jobs; an empty list takes everyone's", names)
  .option("--groups <names>", "take only the jobs of these groups' members, and of those in --users", names)
  .addOption(
    new Option("--sleep <how>", "whether an idle PC goes to sleep, and how (at first: off)").choices([
      ...SLEEP_DEPTHS,
      "off",
    ]),
  )
  .option("--sleep-minutes <number>", "how long a PC must have had no job and no input before it sleeps", amount)
  .option("--tray-icon", "show the person at a PC an icon that offers a pause (at first: shown)")
  .option("--no-tray-icon", "hide that icon")
  .optionsGroup("Energy, for the reports and for choosing PCs:")
  .option("--busy-watts <number>", "what one PC draws with every core at work (at first: 100)", amount)
  .option("--idle-watts <number>", "what one PC draws while it is awake and idle (at first: 50)", amount)
  .option("--asleep-watts <number>", "what one PC draws while it is asleep (at first: 2)", amount)
  .option("--price <number>", "the price of one kWh", amount)
  .option("--carbon <number>", "the kilograms of CO2 for one kWh", amount)
  .optionsGroup("Expressions in place of the preset's, with the job as TARGET (an empty value restores the preset's):")
  .option("--start <expression>", "when a machine takes a job")
  .option("--suspend <expression>", "when a running job is suspended")
  .option("--continue <expression>", "when a suspended job goes on")
  .option("--preempt <expression>", "when a job is evicted")
  .option("--kill <expression>", "when an evicted job gets no more time to save its state")
  .option("--rank <expression>", "which jobs a machine prefers, and evicts others for")
  .option("--hibernate <expression>", '"RAM" to suspend, "DISK" to hibernate, or "NONE"')
  .action(async (name: string, { json, ...given }: Options) => {
    const client = connect();
    const shared = await sharedFoldersIn(client, name, given);
    const changed = await client.call("setRoom", {
      room: name,
      ...changeIn(given),
      parallel: parallelIn(given),
      ...shared,
    });
    for (const notice of changed.notices) tell(notice);
    if (hasIdleOptions({ preset: changed.policy.preset, options: changeIn(given).options }))
      tell(
        `The preset ${changed.policy.preset} has no office hours${changed.policy.preset === "office" ? "" : " or idle time"}, so that setting does nothing.`,
      );
    if (json) return printJson(changed);
    print(`${changed.name}: ${changed.policy.preset}, in ${changed.timeZone}`);
    for (const sentence of describePolicy(changed.policy)) print(sentence);
    print(describeGangTerms(gangTermsOf(changed)));
    if (changed.sharedFolders) print(describeSharedFolders(sharedFoldersOf(changed)));
    print("\nThe agents follow the policy as these ClassAd expressions:");
    for (const [key, text] of Object.entries(policyExpressions(changed.policy, changed.members)))
      print(`  ${key.toUpperCase().padEnd(9)} ${text}`);
  });
addParallelOptions(set);
addSharedFolderOptions(set);

room
  .command("list")
  .description("list the rooms")
  .option("--json", "print JSON")
  .action(async ({ json }: Options) => {
    const { rooms } = await connect().call("listRooms", {});
    if (json) return printJson(rooms);
    printTable(
      ["ROOM", "POLICY", "TIME ZONE", "SLEEP", "START"],
      rooms.map(({ name, policy, timeZone, members }) => [
        name,
        policy.preset,
        timeZone,
        policyOptions(policy).sleep,
        policyExpressions(policy, members).start,
      ]),
    );
    for (const { name, closures, timeZone } of rooms)
      for (const closure of closures) tell(`${name} is closed to jobs ${closureText(closure, timeZone)}.`);
  });

room
  .command("remove")
  .description("remove a room that has no machines, with its timetable and its enrolment tokens")
  .argument("<name>")
  .action(async (name: string) => {
    const client = connect();
    const { effects } = await client.call("getDependents", { kind: "room", name });
    await client.call("removeRoom", { room: name });
    for (const effect of effects) tell(effect);
    print(`${name} is removed.`);
  });

room
  .command("update")
  .description("update a room's agents to the portal's version, each when it is idle")
  .argument("<name>")
  .option("--bundle <file>", "use this gleaner-agent.cjs instead, such as an earlier release's")
  .action(async (name: string, { bundle }: { bundle?: string }) => {
    const client = connect();
    const uploaded =
      bundle === undefined
        ? undefined
        : await client.call("uploadFile", {}, { bytes: new Blob([await readFile(bundle)]) });
    const { machines } = await client.call("updateRoom", { room: name, bundle: uploaded?.hash });
    if (machines === 0) return print(`No agent in ${name} needs an update to this version.`);
    print(`${countOf(machines, "agent")} in ${name} will update when idle. gleaner status shows how far they are.`);
  });

room.addCommand(timetable).addCommand(close).addCommand(reopen);
