import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import type { Client } from "@/lib/client";
import { changeLatest } from "@/lib/client/change-latest";
import { sharedWith } from "@/lib/client/sharing-words";
import { nameOfSoftware, SOURCE_WORDS } from "@/lib/client/software-words";
import { readSoftware } from "@/lib/formats";
import {
  type FileEntry,
  formatBytes,
  isSoftwareFileName,
  normalise,
  PACKAGES_PREFIX,
  quoted,
  type SoftwareSources,
  someOf,
} from "@/lib/model";
import type { Software } from "@/lib/protocol";
import { connect, patiently } from "../connection";
import { diskFolder } from "../disk-folder";
import { OUTAGE_SECONDS } from "../fetcher";
import { portable } from "../reading";
import { sharingAfter, type SharingOptions, withSharingOptions } from "../sharing-options";
import { localTime, print, printJson, printTable, tell } from "../terminal";
import { uploadPaths } from "../upload";

const SHORT_ID = 8;
const WHICH = "its name, OWNER/NAME, or its id";

export const software = new Command("software").description("build, name and share the packages that jobs need");

software
  .command("list", { isDefault: true })
  .description("list your software, and what is shared with you")
  .option("--json", "print JSON")
  .action(async ({ json }: { json?: boolean }) => {
    const { software: all } = await connect().call("listSoftware", {});
    if (json) return printJson(all);
    if (all.length === 0) return print("You have no software. Put software = environment.yml in a submit file.");
    printTable(
      ["ID", "NAME", "OWNER", "FROM", "ADDED", "BUILDS", "SHARED WITH"],
      all.map(({ id, names, owner, title, createdAt, builds }) => [
        id.slice(0, SHORT_ID),
        names.map(({ name }) => name).join(", "),
        owner,
        title,
        localTime(createdAt),
        builds.map(({ platform, state }) => `${platform} ${state}`).join(", ") || "none",
        names.map(({ sharing }) => sharedWith(sharing)).join("; "),
      ]),
    );
  });

software
  .command("add")
  .description("build software, wait for the build, and name it; a name that is in use then means the new software")
  .argument("<name>")
  .argument("<file-or-packages...>", "an environment.yml, a requirements.txt, a renv.lock, or conda packages")
  .option("--no-wait", "return once the builds are queued")
  .action(async (name: string, words: string[], { wait }: { wait: boolean }) => {
    const client = connect();
    const added = await client.call("addSoftware", { name, ...(await sent(client, words)) });
    if (wait) await followBuilds(client, added);
    if (!process.exitCode) print(`Jobs can now say: software = ${name}`);
  });

async function sent(client: Client, words: string[]): Promise<{ from: string; files?: FileEntry[] }> {
  const [first = ""] = words;
  if (!words.some(isSoftwareFileName)) return { from: `${PACKAGES_PREFIX} ${words.join(" ")}` };
  if (words.length > 1) throw new Error("Give either one file or a list of packages.");
  const path = normalise(portable(first));
  const { lists, sent: others } = readSoftware({ kind: "file", path }, diskFolder(process.cwd()));
  return { from: path, files: await uploadPaths(client, process.cwd(), [...lists, ...others.keys()]) };
}

async function followBuilds(client: Client, { id, builds: atFirst }: Software): Promise<void> {
  if (atFirst.length === 0) return tell("No machine can build it just now. It will be built when a job needs it.");
  for (const { state, platform, batch } of atFirst)
    if (state === "building") tell(`Building it for ${platform}, as batch ${batch}.`);
  let builds = atFirst;
  while (builds.some(({ state }) => state === "building")) {
    await sleep(500);
    const { software: all } = await patiently(OUTAGE_SECONDS, () => client.call("listSoftware", {}));
    builds = all.find((each) => each.id === id)?.builds ?? [];
  }
  for (const { state, platform, reason, unpackedBytes } of builds)
    tell(
      state === "ready"
        ? `It is ready for ${platform}, and takes ${formatBytes(unpackedBytes ?? 0)}.`
        : `It could not be built for ${platform}.\n${reason}`,
    );
  if (!builds.some(({ state }) => state === "ready")) process.exitCode = 1;
}

software
  .command("build")
  .description("build software again on the platforms where its build failed, and on new platforms")
  .argument("<software>", WHICH)
  .action(async (typed: string) => {
    const client = connect();
    await followBuilds(client, await client.call("buildSoftware", { software: (await find(client, typed)).id }));
  });

software
  .command("name")
  .description("give a name to software that a batch has brought")
  .argument("<software>", WHICH)
  .argument("<name>")
  .action(async (typed: string, name: string) => {
    const client = connect();
    await client.call("nameSoftware", { software: (await find(client, typed)).id, name });
    print(`Jobs can now say: software = ${name}`);
  });

withSharingOptions(
  software.command("share").description("let others use software by its name").argument("<name>"),
).action(async (typed: string, options: SharingOptions) => {
  const client = connect();
  const found = await find(client, typed);
  const named = nameIn(found, typed) ?? found.names[0];
  if (!named) throw new Error(`Give it a name first, with: gleaner software name ${typed} NAME`);
  const sharing = sharingAfter(named.sharing, options);
  if (sharing) await client.call("nameSoftware", { software: found.id, name: named.name, sharing });
  print(`${found.owner}/${named.name} is shared with ${sharedWith(sharing ?? named.sharing)}.`);
});

for (const [file, description] of [
  ["lock", "print the exact packages that a build has installed"],
  ["log", "print the log of a build"],
] as const)
  software
    .command(file)
    .description(description)
    .argument("<software>", WHICH)
    .option("--platform <name>", "such as linux-64 or win-64 (default: the first that has one)")
    .action(async (typed: string, options: { platform?: string }) => {
      const client = connect();
      const { id, builds } = await find(client, typed);
      const having = builds.find(({ state, hasLog }) => (file === "log" ? hasLog : state === "ready"));
      const platform = options.platform ?? having?.platform;
      if (platform === undefined) throw new Error(`It has no ${file} yet. gleaner software shows its builds.`);
      print((await (await client.open("downloadBuildFile", { software: id, platform, file })).text()).trimEnd());
    });

software
  .command("rm")
  .description("delete software with its builds, so that the same file is built afresh")
  .argument("<software>", WHICH)
  .action(async (typed: string) => {
    const client = connect();
    const found = await find(client, typed);
    const name = found.names.length > 1 ? nameIn(found, typed)?.name : undefined;
    if (name === undefined) await client.call("removeSoftware", { software: found.id });
    else await client.call("unnameSoftware", { software: found.id, name });
    print(
      name ? `The name ${name} is gone. The software keeps its other names.` : `${nameOfSoftware(found)} is deleted.`,
    );
  });

software
  .command("sources")
  .description('see and change where builds get their packages (admins only); "none" removes a setting')
  .option("--conda-mirror <url>", `a mirror to use in place of ${SOURCE_WORDS.condaMirror.usual}`)
  .option("--pip-index <url>", `an index to use in place of ${SOURCE_WORDS.pipIndex.usual}`)
  .option("--cran-mirror <url>", `a mirror to use in place of ${SOURCE_WORDS.cranMirror.usual}`)
  .option("--proxy <url>", `a proxy to use in place of ${SOURCE_WORDS.proxy.usual}`)
  .action(async (options: Partial<SoftwareSources>) => {
    const client = connect();
    const changed = Object.entries(options).map(([key, url]) => [key, url === "none" ? "" : url] as const);
    const { softwareSources } = await changeLatest(
      () => client.call("getRules", {}),
      async ({ etag, ...before }) =>
        changed.length === 0
          ? before
          : client.call("setRules", {
              softwareSources: { ...before.softwareSources, ...Object.fromEntries(changed) },
              etag,
            }),
    );
    for (const [key, { label }] of Object.entries(SOURCE_WORDS))
      print(`${label}: ${softwareSources[key as keyof SoftwareSources] || "none"}`);
  });

const nameIn = ({ owner, names }: Software, typed: string): Software["names"][number] | undefined =>
  names.find(({ name }) => [name, `${owner}/${name}`].some((each) => each.toLowerCase() === typed.toLowerCase()));

/** The user's own comes first. */
async function find(client: Client, typed: string): Promise<Software> {
  const [{ software: all }, me] = await Promise.all([client.call("listSoftware", {}), client.call("getMe", {})]);
  const named = all.filter((each) => nameIn(each, typed));
  const found = named.length > 0 ? named : all.filter(({ id }) => typed.length >= SHORT_ID && id.startsWith(typed));
  const chosen = found.length === 1 ? found[0] : found.find(({ owner }) => owner === me.name);
  if (chosen) return chosen;
  if (found.length === 0) throw new Error(`There is no software ${quoted(typed)}. gleaner software lists yours.`);
  throw new Error(
    `That could mean ${someOf(found.map(({ owner }) => `${owner}/${typed}`))}. Give one of those in full.`,
  );
}
