import { readFile } from "node:fs/promises";
import { Command, Option } from "commander";
import {
  countOf,
  describeGangTerms,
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

export const room = new Command("room").description("group machines under a policy");

const set = room
  .command("set")
  .description("create or change a room")
  .argument("<name>")
  .addOption(new Option("--policy <preset>", "choosing one drops earlier changes to it").choices(POLICY_PRESETS))
  .option("--time-zone <zone>", "for its timetable, office hours, ClockMin and ClockDay (default: the portal's)")
  .option("--json", "print JSON")
  .optionsGroup("The preset's numbers and choices:")
  .option("--idle-minutes <number>", "without input, before a job starts", amount)
  .option("--max-load <cores>", "that the owner's programs may be using for a job to start", amount)
  .option("--hours <from-to>", "office hours, such as 08:00-18:00", hours)
  .option("--days <days>", "that have office hours, such as mon-fri", days)
  .option("--while-signed-in", "run jobs while somebody is signed in")
  .option("--no-while-signed-in")
  .option("--on-battery", "run jobs on battery")
  .option("--no-on-battery")
  .addOption(new Option("--interruption <how>", "what a job does when the owner returns").choices(INTERRUPTIONS))
  .option("--suspend-minutes <number>", "before a suspended job is evicted", amount)
  .option("--grace-seconds <number>", "for an evicted job to save its state", amount)
  .option("--freeze-hours <number>", "that a job which cannot be saved may stay frozen (at first: 0)", amount)
  .option("--max-cores <count>", "for jobs on each machine, or none", (text) =>
    text === "none" ? text : wholeNumber(0, 100_000)(text),
  )
  .option("--users <names>", "only their jobs; empty for everyone's", names)
  .option("--groups <names>", "only their members' jobs, beside those of --users", names)
  .addOption(new Option("--sleep <how>", "what an idle PC does (at first: off)").choices([...SLEEP_DEPTHS, "off"]))
  .option("--sleep-minutes <number>", "with no job and no input, before it does", amount)
  .option("--tray-icon", "show the person at a PC an icon that offers a pause (at first: shown)")
  .option("--no-tray-icon")
  .optionsGroup("Energy, for the ledger and for placement:")
  .option("--busy-watts <number>", "of one PC with every core at work (at first: 100)", amount)
  .option("--idle-watts <number>", "awake (at first: 50)", amount)
  .option("--asleep-watts <number>", "asleep (at first: 2)", amount)
  .option("--price <number>", "of a kWh", amount)
  .option("--carbon <number>", "kg of CO2 for a kWh", amount)
  .optionsGroup("Expressions in place of the preset's, with the job as TARGET; an empty one goes back:")
  .option("--start <expression>", "when a machine takes a job")
  .option("--suspend <expression>", "when a running job is suspended")
  .option("--continue <expression>", "when it goes on")
  .option("--preempt <expression>", "when it must leave")
  .option("--kill <expression>", "when it gets no more time to save its state")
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
    for (const [key, text] of Object.entries(policyExpressions(changed.policy, changed.members)))
      print(`  ${key.toUpperCase().padEnd(9)} ${text}`);
    print(describeGangTerms(gangTermsOf(changed)));
    if (changed.sharedFolders) print(describeSharedFolders(sharedFoldersOf(changed)));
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
  .command("update")
  .description("have a room's agents replace themselves with the portal's, each once it is idle")
  .argument("<name>")
  .option("--bundle <file>", "another gleaner-agent.cjs, such as an earlier release's")
  .action(async (name: string, { bundle }: { bundle?: string }) => {
    const client = connect();
    const uploaded =
      bundle === undefined
        ? undefined
        : await client.call("uploadFile", {}, { bytes: new Blob([await readFile(bundle)]) });
    const { machines } = await client.call("updateRoom", { room: name, bundle: uploaded?.hash });
    if (machines === 0) return print(`No agent in ${name} lacks this bundle.`);
    print(`${countOf(machines, "agent")} in ${name} will update when idle. gleaner status shows how far they are.`);
  });

room.addCommand(timetable).addCommand(close).addCommand(reopen);
