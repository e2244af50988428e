import { readFile } from "node:fs/promises";
import { Command } from "commander";
import { textOfTableFile } from "@/lib/formats";
import { dateTimeText, formatCount, invalid, type Period, periodsText, timeOfDay } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { connect } from "../connection";
import { print, printJson, tell } from "../terminal";
import { minuteOfDay, periods } from "../week-arguments";
import { closureText } from "./closures";

interface Options {
  location?: string;
  classes?: Period[];
  open?: Period[] | "always";
  reboot?: number | "none";
  clear?: boolean;
  json?: boolean;
}

export const timetable = new Command("timetable")
  .description("see or change when a room has classes, is open and restarts")
  .argument("<name>")
  .argument("[file-or-url]", "an iCalendar, CSV or xlsx file, or the address of a feed, which is read again every hour")
  .option("--location <name>", "if the timetable covers several rooms, take only the classes in this one")
  .option("--classes <periods>", 'the classes of every week, such as "mon,thu 09:00-11:00; fri 14:00-15:00"', periods)
  .option("--open <periods>", 'the opening hours, in the same form as --classes, or "always"', (text) =>
    text === "always" ? text : periods(text),
  )
  .option("--reboot <time>", 'the time at which the room\'s PCs restart every day, or "none"', (text) =>
    text === "none" ? text : minuteOfDay(text),
  )
  .option("--clear", "drop all the room's classes, and its feed")
  .option("--json", "print JSON")
  .action(async (room: string, from: string | undefined, { location, classes, open, reboot, clear, json }: Options) => {
    if (clear && from) throw invalid("--clear takes no file. Clear the timetable first, and then import.");
    if (location !== undefined && !from) throw invalid("--location chooses from a file or a feed, and none is given.");
    const change = {
      weekly: classes ?? (clear ? [] : undefined),
      openingHours: open === "always" ? null : open,
      rebootMinute: reboot === "none" ? null : reboot,
      source: from
        ? {
            location,
            ...(/^\w+:\/\//.test(from)
              ? { url: from }
              : { text: await textOfTableFile(new Blob([await readFile(from)]), from, "timetable") }),
          }
        : clear
          ? null
          : undefined,
    };
    const isChange = Object.values(change).some((value) => value !== undefined);
    const lost = clear && !classes ? (await connect().call("getTimetable", { room })).weekly : [];
    const { notices, ...result } = isChange
      ? await connect().call("setTimetable", { room, ...change })
      : { notices: [], ...(await connect().call("getTimetable", { room })) };
    for (const notice of notices) tell(notice);
    if (lost.length > 0) tell(`To have the weekly classes back, give --classes "${periodsText(lost)}"`);
    if (json) printJson(result);
    else
      printTimetable(
        result,
        (await connect().call("listRooms", {})).rooms.find(({ name }) => name === room),
      );
  });

function printTimetable(
  { weekly, dated, openingHours, rebootMinute, feed }: ReplyOf<"getTimetable">,
  { timeZone, closures }: Pick<ReplyOf<"setRoom">, "timeZone" | "closures"> = { timeZone: "UTC", closures: [] },
): void {
  const coming = dated.filter(({ to }) => Date.parse(to) > Date.now());
  print(`Time zone: ${timeZone}`);
  print(`Weekly classes: ${periodsText(weekly) || "none"}`);
  print(
    `Dated classes: ${coming[0] ? `${formatCount(coming.length)} to come, from ${dateTimeText(timeZone, Date.parse(coming[0].from))}` : "none to come"}`,
  );
  print(`Open: ${openingHours ? periodsText(openingHours) || "never" : "always"}`);
  print(`Reboot: ${rebootMinute === null ? "none" : timeOfDay(rebootMinute)}`);
  for (const closure of closures) print(`Closed: ${closureText(closure, timeZone)}`);
  if (feed) print(`Feed: ${feed.url}${feed.fault ? ` (${feed.fault})` : ""}`);
}
