// The options of `gleaner site set`, and those of them that `gleaner site render` takes too.

import { readFileSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { AdTexts } from "@/lib/classad";
import {
  attributeIn,
  invalid,
  LIMITS,
  explainFileError,
  messageOf,
  NETWORKS,
  SITE_KINDS,
  type SiteAccess,
  type SiteSecrets,
  type SiteSettings,
} from "@/lib/model";
import { amount, mebibytes, names, oneOf, orNone, portalAddress, wholeNumber } from "./arguments";
import { addOptions, valuesOf } from "./option-table";

type Options = Partial<Record<keyof SiteSettings, Option>>;

const option = <Value>(flags: string, help: string, read: (text: string, before: Value) => Value): Option =>
  new Option(flags, help).argParser(read);
const lines = (flags: string, help: string): Option =>
  option(flags, `${help} (repeatable; an empty value removes all)`, (text, before: string[] = []) =>
    text.trim() ? [...before, text] : before,
  );
const cores = wholeNumber(1, 99_999);
const many = wholeNumber(1, 1_000_000);

function addAttribute(text: string, attributes: AdTexts = {}): AdTexts {
  const attribute = text.trim() ? attributeIn(text) : {};
  if (!attribute) throw new InvalidArgumentError("Expected NAME=VALUE.");
  return { ...attributes, ...attribute };
}

const REQUEST: Options = {
  kind: new Option("--kind <scheduler>", "the site's scheduler").choices(SITE_KINDS).argParser(oneOf(SITE_KINDS)),
  coresPerNode: option("--cores-per-node <count>", "how many cores one node has", cores),
  workersPerNode: option(
    "--workers-per-node <count>",
    'how many jobs or ranks run on a node at once; "none" gives one for each core',
    orNone(cores),
  ),
  nodeMemoryMiB: option(
    "--memory-per-node <size>",
    "how much memory one node has (at first: 2GB for each core)",
    mebibytes,
  ),
  wholeNodes: new Option("--whole-nodes", "ask for whole nodes, for a site that does not share a node between jobs"),
  walltimeMinutes: option("--walltime-minutes <count>", "the longest time that a pilot asks for (at first: 240)", many),
  queue: option("--queue <name>", 'the queue or partition; "none" uses the site\'s default', orNone(String)),
  account: option("--account <name>", 'the account that the site charges; "none" names no account', orNone(String)),
  directives: lines("--directive <text>", "a further line for the scheduler, without #SBATCH or the like"),
  properties: lines("--property <name>", "a property that a node must have"),
  parallelEnvironment: new Option(
    "--parallel-environment <name>",
    "the parallel environment, for Grid Engine (at first: smp)",
  ),
  nodeSetup: lines("--node-setup <line>", "a shell command to run on each node first, such as: module load nodejs"),
  sharedFolders: lines("--share <folder>", "a folder on the nodes that jobs may read"),
  portalUrl: option(
    "--portal-url <url>",
    "the address at which the nodes reach the portal (at first: the one that this command uses)",
    portalAddress,
  ),
};

const SHAPE: Options = {
  maxRankMemoryMiB: option(
    "--max-memory-per-rank <size>",
    'the most memory for one rank or worker; "none" lifts the limit',
    orNone(mebibytes),
  ),
  maxRanks: option("--max-ranks <count>", 'the most ranks that one job may have; "none" lifts the limit', orNone(many)),
  network: new Option("--network <kind>", "the kind of network between the site's nodes")
    .choices(NETWORKS)
    .argParser(oneOf(NETWORKS)),
  gigabits: option("--network-gigabits <number>", "that network's bandwidth, in Gbit/s", amount),
  software: option(
    "--software <names>",
    "the software that the nodes have, such as python,openmpi,APPS/BIO/BLAST-2.2",
    names,
  ),
  attributes: option(
    "--attribute <name=value>",
    "add this to the ads of the site's machines (repeatable; an empty value removes all)",
    addAttribute,
  ),
};

const PILOTS: Options = {
  nodesPerPilot: option(
    "--nodes-per-pilot <count>",
    "the most nodes that a pilot for serial jobs asks for (at first: 1)",
    many,
  ),
  maxPilots: option(
    "--max-pilots <count>",
    "the most pilots that are queued or running at once (at first: 10)",
    wholeNumber(0, LIMITS.pilotsPerSite),
  ),
  maxCores: option(
    "--max-cores <count>",
    'the most cores in all the site\'s pilots together; "none" lifts the limit',
    orNone(many),
  ),
  waitMinutes: option("--wait-minutes <number>", "how long work waits before a pilot is sent (at first: 5)", amount),
  idleMinutes: option(
    "--idle-minutes <number>",
    "how long a pilot stays without work before it leaves (at first: 5)",
    amount,
  ),
  pollSeconds: option("--poll-seconds <count>", "how often the portal looks at the site's queue (at first: 30)", many),
  users: option("--users <names>", "take only these users' jobs; an empty list takes everyone's", names),
  groups: option("--groups <names>", "take only the jobs of these groups' members, and of those in --users", names),
  trustsUsers: new Option("--trust-users", "give each user pilots of their own, which then need no sandbox"),
  isEnabled: new Option(
    "--enabled",
    "send pilots to the site; while it is disabled, its pilots finish their jobs and leave",
  ),
};

const LOGIN: Options = {
  loginSetup: lines(
    "--login-setup <line>",
    "a shell command to run before the scheduler's commands, such as: module load slurm",
  ),
};

/** Secrets come from files, since other users can see a command's arguments. */
function fileText(path: string): string {
  try {
    return readFileSync(path === "-" ? 0 : path, "utf8");
  } catch (error) {
    throw new InvalidArgumentError(explainFileError(messageOf(error)));
  }
}

function login(text: string): Reach["ssh"] {
  const [, user, host, port = "22"] = /^([^@\s]+)@(\[[^\]]+\]|[^:\s]+)(?::(\d{1,5}))?$/.exec(text.trim()) ?? [];
  if (!user || !host) throw new InvalidArgumentError("Expected USER@HOST, or USER@HOST:PORT.");
  return { user, host: host.replace(/^\[|\]$/g, ""), port: Number(port) };
}

export interface Reach extends Partial<
  Record<"hostKey" | "sshKey" | "url" | "ca" | "certificate" | "key" | "token", string>
> {
  local?: true;
  ssh?: { user: string; host: string; port: number };
}

export const addRequestOptions = (command: Command): void => addOptions(command, REQUEST);

export function addSiteOptions(command: Command): void {
  addRequestOptions(command.optionsGroup("What a pilot asks for:"));
  command
    .optionsGroup("How the portal reaches the site (for a file, - means standard input):")
    .addOption(
      new Option("--local", "run the scheduler's commands on the portal's own machine, as a new site does").conflicts([
        "ssh",
        "url",
      ]),
    )
    .addOption(
      option("--ssh <user@host>", "run the scheduler's commands over ssh; add :PORT if it is not 22", login).conflicts(
        "url",
      ),
    )
    .option("--host-key <file>", "the host's public key, or its line of known_hosts", fileText)
    .option("--ssh-key <file>", "a private key with no passphrase", fileText)
    .option("--url <url>", "the address of an ARC CE, such as https://ce.example.edu/arex", portalAddress)
    .option("--ca <file>", "the certificate of the authority that signed the CE's certificate", fileText)
    .option("--certificate <file>", "a certificate or a proxy certificate with which to sign in to the CE", fileText)
    .option("--key <file>", "the certificate's private key, if that is in another file", fileText)
    .addOption(
      option("--token <file>", "a bearer token with which to sign in to the CE", fileText).conflicts("certificate"),
    );
  addOptions(command, LOGIN);
  addOptions(command.optionsGroup("What the site offers to jobs:"), SHAPE);
  addOptions(command.optionsGroup("When pilots are sent:"), PILOTS);
}

export const settingsIn = (given: Record<string, unknown>): Partial<SiteSettings> =>
  valuesOf({ ...REQUEST, ...LOGIN, ...SHAPE, ...PILOTS }, given);

/** What is left out stays as it was. */
export function accessIn({ local, ssh, hostKey, url, ca }: Reach, known: SiteAccess = { by: "local" }): SiteAccess {
  const by = local ? "local" : ssh ? "ssh" : url ? "rest" : known.by;
  if (hostKey && by !== "ssh") throw invalid("--host-key goes with --ssh.");
  if (ca && by !== "rest") throw invalid("--ca goes with --url.");
  if (by === "local") return { by };
  if (by === "rest") {
    const kept = known.by === "rest" ? known : { url: "", authority: null };
    return { by, url: url ?? kept.url, authority: ca ?? kept.authority };
  }
  const access = { ...(known.by === "ssh" && known), ...ssh, ...(hostKey && { hostKey }) };
  if (!access.hostKey) throw invalid("Add --host-key FILE, with the host's public key as its admins publish it.");
  return { user: "", host: "", port: 22, ...access, by, hostKey: access.hostKey };
}

export function secretsIn({ sshKey, certificate, key, token }: Reach): SiteSecrets {
  if (key && !certificate) throw invalid("--key goes with --certificate.");
  return { sshKey, certificate: key ? `${certificate}\n${key}` : certificate, token };
}
