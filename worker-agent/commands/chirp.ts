import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { posix } from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { Command } from "commander";
import { isAttributeName } from "@/lib/classad";
import { type Chirp, LIMITS, quoted, TOO_MUCH_SHARED } from "@/lib/model";
import { ask, awaitEntry } from "../gang/chirp-client";

type Entry = Pick<Chirp, "shelf" | "name">;

const file = (name: string): Entry => ({ shelf: "files", name: posix.resolve("/", name) });

function attribute(name: string): Entry {
  if (!isAttributeName(name)) throw new Error(`${quoted(name)} is not a name for an attribute.`);
  return { shelf: "attributes", name };
}

const read = (entry: Entry, wait?: boolean): Promise<Buffer | undefined> =>
  wait ? awaitEntry(entry) : ask({ ...entry, verb: "get" });
const print = (bytes: Buffer | string): Promise<void> => pipeline([bytes], process.stdout);

export const chirpCommand = new Command("chirp")
  .description("inside a parallel job, share small files and attributes between its nodes")
  .enablePositionalOptions();

chirpCommand
  .command("put")
  .description("share a file")
  .argument("<local>", "a file, or - for standard input")
  .argument("<shared>", "its name among the shared files")
  .option("--mode <letters>", "with the letter a, add to the end of the shared file", "cwt")
  .option("--perm <bits>", "has no effect")
  .action(async (local: string, shared: string, { mode }: { mode: string }) => {
    const bytes = await buffer(local === "-" ? process.stdin : createReadStream(local, { end: LIMITS.sharedBytes }));
    if (bytes.length > LIMITS.sharedBytes) throw new Error(TOO_MUCH_SHARED);
    await ask({ ...file(shared), verb: mode.includes("a") ? "append" : "put" }, bytes);
  });

chirpCommand
  .command("fetch")
  .description("copy a shared file")
  .argument("<shared>", "its name among the shared files")
  .argument("<local>", "a file, or - for standard output")
  .option("--wait", "wait until another node has put the file")
  .action(async (shared: string, local: string, { wait }: { wait?: boolean }) => {
    const bytes = await read(file(shared), wait);
    if (!bytes) throw new Error(`No node has put ${shared}.`);
    await (local === "-" ? print(bytes) : writeFile(local, bytes));
  });

chirpCommand
  .command("remove")
  .description("delete a shared file")
  .argument("<shared>", "its name among the shared files")
  .action(async (shared: string) => void (await ask({ ...file(shared), verb: "remove" })));

chirpCommand
  .command("set_job_attr")
  .alias("set_job_attr_delayed")
  .description("share an attribute")
  .argument("<name>")
  .argument("<value>")
  .passThroughOptions()
  .action(
    async (name: string, value: string) => void (await ask({ ...attribute(name), verb: "put" }, Buffer.from(value))),
  );

chirpCommand
  .command("get_job_attr")
  .alias("get_job_attr_delayed")
  .description("print what a node has set, or else what the job's ad says")
  .argument("<name>")
  .option("--wait", "wait until another node has set the attribute")
  .action(async (name: string, { wait }: { wait?: boolean }) =>
    print(`${(await read(attribute(name), wait))?.toString() ?? "UNDEFINED"}\n`),
  );

/** condor_chirp's options have one dash. */
export const withLongOptions = (argv: string[]): string[] =>
  argv[2] === "chirp" && argv[3] === "put" ? argv.map((word) => word.replace(/^-(mode|perm)$/, "-$&")) : argv;
