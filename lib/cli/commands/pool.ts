import { readFile, stat } from "node:fs/promises";
import { Command } from "commander";
import { textIn } from "@/lib/formats";
import { countOf, formatBytes, LIMITS } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { connect } from "../connection";
import { print, printJson, tell } from "../terminal";

type Outcome = ReplyOf<"applyPoolFile">;

const SIGNS = { add: "+", change: "~", remove: "-" };

export const pool = new Command("pool").description("keep the pool's settings in one file");

pool
  .command("export")
  .description("print the pool's rules, groups, shares, rooms and sites, without secrets")
  .action(async () => {
    process.stdout.write(await (await connect().open("exportPoolFile", {})).text());
  });

pool
  .command("apply")
  .description("make the pool match a file that export has printed")
  .argument("<file>")
  .option("--dry-run", "show the differences, and change nothing")
  .option("--yes", "apply it even if a secret or old batches would be deleted for good")
  .option("--json", "print JSON")
  .action(async (file: string, { dryRun, yes, json }: { dryRun?: boolean; yes?: boolean; json?: boolean }) => {
    const stats = await stat(file);
    if (stats.isDirectory()) throw new Error(`${file} is a folder. Name the pool's file in it.`);
    if (stats.size > LIMITS.poolFileBytes)
      throw new Error(`${file} is larger than ${formatBytes(LIMITS.poolFileBytes)}, the limit for a pool's file.`);
    const request = { file, text: textIn(await readFile(file), file) };
    const outcome = await (dryRun
      ? connect().call("comparePoolFile", request)
      : connect().call("applyPoolFile", { ...request, acceptsLosses: yes }));
    if (json) printJson(outcome);
    else printChanges(outcome, dryRun);
    for (const notice of outcome.notices) tell(notice);
    if (outcome.obstacles.length > 0)
      throw new Error(["The file cannot be applied yet.", ...outcome.obstacles].join("\n"));
    if (dryRun && outcome.losses.length > 0) tell("Some of this cannot be undone, so applying it needs --yes.");
  });

function printChanges({ changes }: Outcome, isDryRun = false): void {
  for (const { action, kind, name, details, consequences } of changes) {
    print(`${SIGNS[action]} ${kind}${name === null ? "" : ` ${name}`}`);
    for (const line of details) print(`    ${line}`);
    for (const line of consequences) print(`  ! ${line}`);
  }
  const count = countOf(changes.length, "change");
  if (changes.length === 0) print("The pool matches the file.");
  else print(isDryRun ? `Applying the file would make ${count}. Nothing was changed.` : `Made ${count}.`);
}
