import { Command } from "commander";
import { closureDates } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { connect } from "../connection";
import { print, printJson, tell } from "../terminal";

export function closureText({ from, to, reason }: ReplyOf<"closeRoom">["closure"], timeZone: string): string {
  const dates = closureDates({ from: Date.parse(from), to: Date.parse(to) }, timeZone);
  return `${dates} ${timeZone}${reason ? ` (${reason})` : ""}`;
}

export const close = new Command("close")
  .description("close a room to all jobs for a time, such as a week of exams")
  .argument("<name>")
  .option(
    "--from <date>",
    'the first day, such as 2027-01-11, or "2027-01-11 09:00" on the room\'s clock (default: now)',
  )
  .requiredOption("--to <date>", "the last day, or the time at which it opens again")
  .option("--reason <text>", "why the room is closed, which users see when they ask why a job waits")
  .option("--json", "print JSON")
  .action(async (room: string, { json, ...given }: { from?: string; to: string; reason?: string; json?: boolean }) => {
    const { closure, timeZone, notices } = await connect().call("closeRoom", { room, ...given });
    for (const notice of notices) tell(notice);
    if (json) printJson(closure);
    else print(`${room} is closed to jobs ${closureText(closure, timeZone)}.`);
  });

export const reopen = new Command("reopen")
  .description("cancel a room's closure, or end it early")
  .argument("<name>")
  .option("--on <date>", "a day of the closure to cancel, if the room has several")
  .option("--json", "print JSON")
  .action(async (room: string, { on, json }: { on?: string; json?: boolean }) => {
    const { closure, timeZone } = await connect().call("reopenRoom", { room, on });
    if (json) printJson(closure);
    else print(`${room} is no longer closed ${closureText(closure, timeZone)}.`);
  });
