import { Command, Option } from "commander";
import { POLICY_PRESETS, policyExpressions, type PolicyPreset, type RoomRecord } from "@/lib/model";
import { connect } from "../connection";
import { printJson, printTable } from "../terminal";

interface Options {
  policy?: PolicyPreset;
  start?: string;
  preempt?: string;
  timeZone?: string;
  json?: boolean;
}

export const room = new Command("room").description("group machines under a policy");

room
  .command("set")
  .description("create or change a room")
  .argument("<name>")
  .addOption(new Option("--policy <preset>", "choosing one drops earlier expressions").choices(POLICY_PRESETS))
  .option("--start <expression>", "when a machine takes a job, which is the TARGET")
  .option("--preempt <expression>", "when a running job must leave")
  .option("--time-zone <zone>", "for ClockMin and ClockDay (default: the portal's)")
  .option("--json", "print JSON")
  .action(async (name: string, { policy, json, ...change }: Options) => {
    const changed = await connect().call("setRoom", { room: name, preset: policy, ...change });
    return json ? printJson(changed) : printRooms([changed]);
  });

room
  .command("list")
  .description("list the rooms")
  .option("--json", "print JSON")
  .action(async ({ json }: Options) => {
    const { rooms } = await connect().call("listRooms", {});
    return json ? printJson(rooms) : printRooms(rooms);
  });

function printRooms(rooms: RoomRecord[]): void {
  const rows = rooms.map(({ name, policy, timeZone }) => [
    name,
    policy.preset,
    timeZone,
    policyExpressions(policy).start,
    policyExpressions(policy).preempt,
  ]);
  printTable(["ROOM", "POLICY", "TIME ZONE", "START", "PREEMPT"], rows);
}
