import { Command } from "commander";
import { closureTimeIn } from "@/lib/formats";
import { type Instant, invalid, quoted, secondsIn } from "@/lib/model";
import { connect } from "../connection";
import { localTime, print, printJson } from "../terminal";

const LONGEST_SECONDS = 366 * 24 * 3_600;

export const notice = new Command("notice").description(
  "post a notice, which all users see in the portal and on the command line",
);

notice
  .command("show", { isDefault: true })
  .description("print the notice, if there is one")
  .option("--json", "print JSON")
  .action(async ({ json }: { json?: boolean }) => {
    const { notice: current } = await connect().call("getNotice", {});
    if (json) return printJson(current);
    if (!current) return print("There is no notice.");
    print(`${current.text}\n\nPosted by ${current.postedBy}, and shown until ${localTime(current.endsAt)}.`);
  });

notice
  .command("post")
  .description("post a notice, in the place of any earlier one")
  .argument("<text>", "plain text, up to 500 characters")
  .option(
    "--until <time>",
    'when to take it down, such as "2027-01-11 18:00" on this computer\'s clock, or a date for the end of that day',
  )
  .option("--for <duration>", "how long to show it, such as 2h or 3d")
  .action(async (text: string, end: { until?: string; for?: string }) => {
    const endsAt = new Date(endOf(end)).toISOString();
    await connect().call("postNotice", { text, endsAt });
    print(`The notice is shown until ${localTime(endsAt)}.`);
  });

notice
  .command("remove")
  .description("take the notice down now")
  .action(async () => {
    await connect().call("removeNotice", {});
    print("The notice is removed.");
  });

function endOf({ until, for: duration }: { until?: string; for?: string }): Instant {
  if (until !== undefined && duration === undefined)
    return closureTimeIn(until, "to", Intl.DateTimeFormat().resolvedOptions().timeZone);
  if (duration === undefined || until !== undefined) throw invalid("Say when it ends, with one of --until and --for.");
  const seconds = secondsIn(duration);
  if (!seconds) throw invalid(`${quoted(duration)} is not a length of time. Write it as 90m, 2h or 3d.`);
  if (seconds > LONGEST_SECONDS) throw invalid("--for takes at most a year. For a later end, use --until.");
  return Date.now() + seconds * 1000;
}
