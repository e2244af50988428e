import { Command, InvalidArgumentError } from "commander";
import { countOf, formatBytes, someOf } from "@/lib/model";
import { target } from "../arguments";
import { connect } from "../connection";
import { print, printJson, printTable } from "../terminal";

export const storage = new Command("storage").description("see what takes up space in the portal");

storage
  .command("show", { isDefault: true })
  .description("show your use, your quota and your largest batches")
  .option("--json", "print JSON")
  .action(async ({ json }: { json?: boolean }) => {
    const use = await connect().call("getStorage", {});
    if (json) return printJson(use);
    const { usedBytes, limitBytes, spareBytes, dataSetBytes, largest } = use;
    print(`You store ${formatBytes(usedBytes)}${limitBytes === null ? "" : ` of ${formatBytes(limitBytes)}`}.`);
    if (spareBytes > 0)
      print(`${formatBytes(spareBytes)} is uploads that nothing uses. gleaner purge --uploads deletes them.`);
    if (dataSetBytes > 0) print(`${formatBytes(dataSetBytes)} is data sets. gleaner data list shows them.`);
    if (largest.length === 0) return;
    printTable(
      ["BATCH", "NAME", "SIZE", "FINISHED"],
      largest.map((each) => [each.batch, each.name, formatBytes(each.sizeBytes), each.isFinished ? "yes" : "no"]),
    );
  });

storage
  .command("users")
  .description("list what each user stores (admins only)")
  .option("--json", "print JSON")
  .action(async ({ json }: { json?: boolean }) => {
    const { users } = await connect().call("listStorage", {});
    if (json) return printJson(users);
    printTable(
      ["USER", "STORED", "UNUSED UPLOADS", "QUOTA"],
      users.map(({ user, usedBytes, spareBytes, limitBytes }) => [
        user,
        ...[usedBytes, spareBytes, limitBytes].map((bytes) => (bytes === null ? "" : formatBytes(bytes))),
      ]),
    );
  });

storage
  .command("tidy")
  .description("delete now what the pool no longer keeps, as is done every hour (admins only)")
  .option("--json", "print JSON")
  .action(async ({ json }: { json?: boolean }) => {
    const gone = await connect().call("tidyStorage", {});
    if (json) return printJson(gone);
    const batches = countOf(gone.batches, "batch", "batches");
    print(`Deleted ${batches} and ${countOf(gone.files, "file")} (${formatBytes(gone.sizeBytes)}).`);
  });

function wholeBatch(text: string, ids: number[] = []): number[] {
  const { batchId, index } = target(text);
  if (index !== undefined) throw new InvalidArgumentError(`Only a whole batch can be purged, such as ${batchId}.`);
  return [...ids, batchId];
}

export const purge = new Command("purge")
  .description("delete finished batches for good, with their history, inputs and outputs")
  .argument("[batches...]", "the batches to delete; fetch their outputs first if you need them", wholeBatch)
  .option("--uploads", "delete your uploads that nothing uses")
  .option("--user <name>", "with --uploads, delete this user's uploads instead (admins only)")
  .action(async (ids: number[], { uploads, user }: { uploads?: boolean; user?: string }) => {
    if (ids.length === 0 && !uploads)
      throw new Error("Name a batch, or give --uploads. gleaner storage lists the largest.");
    const client = connect();
    const gone = new Set<number>();
    for (const batch of ids) {
      if (gone.has(batch)) continue;
      const { batches } = await client.call("purgeBatch", { batch });
      for (const id of batches) gone.add(id);
      print(`Purged ${batches.length === 1 ? "batch" : "batches"} ${someOf(batches.map(String))}.`);
    }
    if (uploads) print(`Purged ${countOf((await client.call("purgeUploads", { user })).uploads, "upload")}.`);
  });
