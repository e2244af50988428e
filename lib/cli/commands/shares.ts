import { Command } from "commander";
import type { Share } from "@/lib/protocol";
import { mebibytes, orNone } from "../arguments";
import { cap, type OrNone, orNull, positive, sizeText } from "../caps";
import { connect } from "../connection";
import { printJson, printTable } from "../terminal";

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
  .description('change the factor, the group or the limits of a user; "none" removes a setting')
  .argument("<user>")
  .option(
    "--factor <number>",
    "multiplies the user's recent use; the default is 1000, and a lower factor gives a larger share",
    positive,
  )
  .option("--group <name>", "put the user in this group")
  .option("--max-cores <count>", "the most cores that the user's jobs may use at once", cap)
  .option("--max-open-jobs <count>", "the most jobs that the user may have queued, running and held together", cap)
  .option(
    "--max-storage <size>",
    'the most that the user may store, such as 50GB; "none" gives them the pool\'s quota',
    orNone(mebibytes),
  )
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
