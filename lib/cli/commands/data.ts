import { statSync } from "node:fs";
import { Command, InvalidArgumentError } from "commander";
import { sharedWith } from "@/lib/client/sharing-words";
import {
  countOf,
  DATA_SET_NAME_RULE,
  type DataSetReference,
  formatBytes,
  formatCount,
  isConfined,
  isDataSetName,
  isRefusal,
  LIMITS,
  parseDataSetReference,
  tooManyFiles,
  versionOf,
} from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { connect } from "../connection";
import { downloadDataSet } from "../data-set-download";
import { sharingAfter, type SharingOptions, withSharingOptions } from "../sharing-options";
import { localTime, print, printJson, printTable, tell } from "../terminal";
import { uploadPaths } from "../upload";

type DataSet = ReplyOf<"findDataSet">;

function ownName(text: string): string {
  if (!isDataSetName(text)) throw new InvalidArgumentError(`It cannot be used, since ${DATA_SET_NAME_RULE}.`);
  return text;
}

function reference(text: string): DataSetReference {
  const parsed = parseDataSetReference(text);
  if (!parsed) throw new InvalidArgumentError("Expected a data set's NAME, OWNER/NAME or NAME@VERSION.");
  return parsed;
}

function inWordsOfDataSets(error: unknown): never {
  if (!isRefusal(error) || error.message !== tooManyFiles().message) throw error;
  throw new Error(
    `A data set may hold at most ${formatCount(LIMITS.filesPerBatch)} files. Split it, or pack some in archives.`,
  );
}

export const data = new Command("data").description(
  "upload and share data sets, which are folders that many jobs can read",
);

data
  .command("put")
  .description("make the next version of a data set from a folder, sending only what changed")
  .argument("<name>", "the data set, which is made if it is new", ownName)
  .argument("<folder>", "the folder whose files it should hold")
  .option("--json", "print JSON")
  .action(async (name: string, folder: string, { json }: { json?: boolean }) => {
    if (!statSync(folder).isDirectory()) throw new Error(`${folder} is not a folder. Give the folder that holds it.`);
    const client = connect();
    const files = (await uploadPaths(client, folder, ["."]).catch(inWordsOfDataSets)).filter(
      ({ path }) => path !== ".",
    );
    const stray = files.find(({ path }) => !isConfined(path));
    if (stray)
      throw new Error(
        `${stray.path} cannot be in a data set: its path is too long, or on Windows leads out of the folder.`,
      );
    const { version } = await client.call("putDataSet", { name, files });
    const contents = files.filter((entry) => entry.kind === "file");
    const sizeBytes = contents.reduce((sum, file) => sum + file.sizeBytes, 0);
    if (json) return printJson({ name, version, fileCount: contents.length, sizeBytes });
    print(`${name}@${version} holds ${countOf(contents.length, "file")}, ${formatBytes(sizeBytes)}.`);
    if (version === 1) tell(`A job sees it as ./${name} if its submit file has the line: datasets = ${name}`);
  });

const VERSION_HEADINGS = ["VERSION", "FILES", "SIZE", "MADE"];
const cellsOf = ({ number, fileCount, sizeBytes, createdAt }: DataSet["versions"][number]): (string | number)[] => [
  number,
  fileCount,
  formatBytes(sizeBytes),
  localTime(createdAt),
];

data
  .command("list", { isDefault: true })
  .description("list the data sets that you can use, or the versions of one")
  .argument("[name]", undefined, reference)
  .option("--json", "print JSON")
  .action(async (wanted: DataSetReference | undefined, { json }: { json?: boolean }) => {
    const client = connect();
    if (wanted) {
      const found = await client.call("findDataSet", { name: wanted.fullName });
      return json ? printJson(found) : printTable(VERSION_HEADINGS, found.versions.map(cellsOf));
    }
    const [{ dataSets }, me] = await Promise.all([client.call("listDataSets", {}), client.call("getMe", {})]);
    if (json) return printJson(dataSets);
    if (dataSets.length === 0) return print("You have no data sets. gleaner data put NAME FOLDER makes one.");
    const sharingOf = ({ owner, sharing }: DataSet): string =>
      owner === me.name || me.role === "admin" || sharing.everyone ? sharedWith(sharing) : "you";
    printTable(
      ["NAME", ...VERSION_HEADINGS, "SHARED WITH"],
      dataSets.map((each) => [each.reference, ...cellsOf(versionOf(each)), sharingOf(each)]),
    );
  });

data
  .command("get")
  .description("download a data set")
  .argument("<name>", "NAME for the newest version, or NAME@VERSION", reference)
  .argument("[folder]", "where its files go (default: ./NAME)")
  .option("--force", "replace files there that differ from the data set's")
  .action(async (wanted: DataSetReference, given: string | undefined, { force = false }: { force?: boolean }) => {
    const client = connect();
    const found = await client.call("findDataSet", { name: wanted.fullName });
    const { number, fileCount } = versionOf(found, wanted.version);
    const folder = given ?? wanted.name;
    await downloadDataSet(client, { dataSet: found.id, version: number }, folder, force);
    print(`${folder} has the ${countOf(fileCount, "file")} of ${found.reference}@${number}.`);
  });

data
  .command("rm")
  .description("remove a data set, or one version of it, for good")
  .argument("<name>", "NAME for all its versions, or NAME@VERSION", reference)
  .option("--force", "cancel the unfinished batches that use it")
  .action(async ({ fullName, version }: DataSetReference, { force }: { force?: boolean }) => {
    const client = connect();
    const found = await client.call("findDataSet", { name: fullName });
    const { cancelled } = await client.call("deleteDataSet", { dataSet: found.id, version, force });
    for (const batch of cancelled) tell(`Batch ${batch} used it, and is cancelled.`);
    print(
      version === undefined
        ? `${found.reference} is removed, with its ${countOf(found.versions.length, "version")}.`
        : `${found.reference}@${version} is removed.`,
    );
  });

withSharingOptions(data.command("share"))
  .description("let others use and download all versions of a data set, or show who may")
  .argument("<name>", undefined, reference)
  .action(async ({ fullName, version }: DataSetReference, options: SharingOptions) => {
    if (version !== undefined) throw new Error("A data set is shared with all its versions. Leave out the version.");
    const client = connect();
    const found = await client.call("findDataSet", { name: fullName });
    const sharing = sharingAfter(found.sharing, options);
    if (sharing) await client.call("shareDataSet", { dataSet: found.id, ...sharing });
    print(`${found.reference} is shared with ${sharedWith(sharing ?? found.sharing)}.`);
  });
