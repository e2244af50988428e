import { Command, InvalidArgumentError } from "commander";
import { sharedWith } from "@/lib/client/sharing-words";
import { countOf, NOBODY, type People } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { target } from "../arguments";
import { connect } from "../connection";
import { moreNames, sharingAfter, type SharingOptions } from "../sharing-options";
import { print, printJson } from "../terminal";

type Terms = ReplyOf<"getBatchTerms">;

function wholeBatch(text: string): number {
  const { batchId, index } = target(text);
  if (index !== undefined) throw new InvalidArgumentError(`Expected a whole batch, such as ${batchId}.`);
  return batchId;
}

const nameOf = ({ covers: { kind, id } }: Terms): string => (kind === "matlab" ? `MATLAB run ${id}` : `Batch ${id}`);

export const batch = new Command("batch").description("keep a batch from being deleted when it is old, or share it");

batch
  .command("keep")
  .description("keep a batch, a workflow or a MATLAB run, however old, until gleaner purge deletes it")
  .argument("<id>", "a batch or a workflow; for a MATLAB run, any of its batches", wholeBatch)
  .option("--stop", "let the pool delete it when it is old")
  .option("--json", "print JSON")
  .action(async (id: number, { stop = false, json }: { stop?: boolean; json?: boolean }) => {
    const terms = await connect().call("setBatchTerms", { batch: id, isKept: !stop });
    if (json) return printJson(terms);
    if (terms.isKept) print(`${nameOf(terms)} is kept until you delete it.`);
    else if (terms.historyDays === null) print(`${nameOf(terms)} stays for as long as the pool keeps all its history.`);
    else print(`${nameOf(terms)} is deleted ${countOf(terms.historyDays, "day")} after it has finished.`);
  });

batch
  .command("share")
  .description("let others follow a batch and fetch its results, or say who can")
  .argument("<id>", "a batch or a workflow; for a MATLAB run, any of its batches", wholeBatch)
  .option("--user <names>", "share it with these users too", moreNames)
  .option("--group <names>", "share it with these groups too", moreNames)
  .option("--steer", "let them also hold, release, cancel and rerun it, and set its priority")
  .option("--stop", "stop sharing it with those that the other options name, or by itself with anyone")
  .option("--json", "print JSON")
  .action(async (id: number, options: SharingOptions & { steer?: boolean; json?: boolean }) => {
    const client = connect();
    const before = await client.call("getBatchTerms", { batch: id });
    const change = changeOf(before, options);
    const terms = change ? await client.call("setBatchTerms", { batch: id, etag: before.etag, ...change }) : before;
    if (options.json) return printJson(terms);
    if (terms.access !== "own")
      return print(`${nameOf(terms)} belongs to ${terms.owner}, who lets you ${terms.access} it.`);
    print(`${nameOf(terms)} can be read by: ${sharedWith({ ...terms.readers, everyone: false })}`);
    print(`It can be read and steered by: ${sharedWith({ ...terms.steerers, everyone: false })}`);
  });

/** Whoever is named gets the access that is asked for now, in place of any that they had. */
function changeOf(
  { readers, steerers }: Terms,
  options: SharingOptions & { steer?: boolean },
): Pick<Terms, "readers" | "steerers"> | undefined {
  const { steer = false, stop = false } = options;
  if (steer && stop) throw new Error("To let somebody only read it, share it with them again without --steer.");
  const all = { users: [...readers.users, ...steerers.users], groups: [...readers.groups, ...steerers.groups] };
  const changed = sharingAfter({ ...(stop ? all : NOBODY), everyone: false }, options);
  if (!changed && steer) throw new Error("Say who may steer it, with --user or --group.");
  if (!changed) return undefined;
  const after = (people: People, gets: boolean): People => {
    const list = (key: keyof People): string[] => {
      if (stop) return people[key].filter((name) => changed[key].includes(name));
      const named = changed[key].map((name) => (key === "users" ? name.toLowerCase() : name));
      return [...people[key].filter((name) => !named.includes(name)), ...(gets ? named : [])];
    };
    return { users: list("users"), groups: list("groups") };
  };
  return { readers: after(readers, !steer), steerers: after(steerers, steer) };
}
