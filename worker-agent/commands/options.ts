import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import type { AdTexts } from "@/lib/classad";
import { attributeIn, bytesIn, type Instant, isSwitchedOff } from "@/lib/model";
import { codeOf } from "../errors";
import { NETWORK_CHOICES, type NetworkOptions } from "../platform/network";

export function positive(text: string): number {
  if (!/^[1-9]\d{0,4}$/.test(text)) throw new InvalidArgumentError("Expected a whole number from 1.");
  return Number(text);
}

export function unixTime(text: string): Instant {
  if (!/^\d{10}$/.test(text)) throw new InvalidArgumentError("Expected seconds since 1970, as date +%s prints them.");
  return Number(text) * 1000;
}

function size(text: string): number {
  const bytes = bytesIn(text, 1024 ** 2);
  if (bytes === undefined) throw new InvalidArgumentError("Expected a size such as 512MB or 8GB.");
  return bytes;
}

function address(text: string): string {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text))
    throw new InvalidArgumentError("Expected an address such as http://pool.example.edu:3000.");
  return new URL(text).href.replace(/\/+$/, "");
}

function addAttribute(text: string, attributes: AdTexts): AdTexts {
  const attribute = attributeIn(text);
  if (!attribute) throw new InvalidArgumentError("Expected NAME=VALUE.");
  return { ...attributes, ...attribute };
}

export const addFolder = (folder: string, folders: string[]): string[] => [...folders, resolve(folder)];

function addPorts(list: string, earlier: number[]): number[] {
  const ports = list.split(/[\s,]+/).filter(Boolean);
  if (!ports.every((port) => /^[1-9]\d*$/.test(port) && Number(port) <= 65_535))
    throw new InvalidArgumentError("Expected ports from 1 to 65535, such as 27000,27001.");
  return [...new Set([...earlier, ...ports.map(Number)])];
}

function certificateFile(path: string): string {
  try {
    new X509Certificate(readFileSync(path, "utf8"));
    return resolve(path);
  } catch (error) {
    throw new InvalidArgumentError(
      codeOf(error) === "ENOENT" ? "There is no such file." : "Expected a certificate in PEM form.",
    );
  }
}

/** What `run` and `install` both take. */
export interface MachineOptions {
  portal: string;
  enrol?: string;
  ca?: string;
  name?: string;
  cpus?: number;
  maxProcesses?: number;
  memory?: number;
  cacheSize: number;
  share: string[];
  hide: string[];
  allowPorts: number[];
  jobNetwork: NetworkOptions["choice"];
  gpus?: string[];
  attribute: AdTexts;
  sleepCommand?: string;
  updates: boolean;
}

export function withMachineOptions(command: Command): Command {
  const noUpdates = new Option("--no-updates", "never run an update of the agent that the portal sends");
  return command
    .addOption(
      new Option("--portal <url>", "the portal's address")
        .env("GLEANER_PORTAL")
        .argParser(address)
        .makeOptionMandatory(),
    )
    .addOption(new Option("--enrol <token>", "a token from gleaner enrol, needed the first time").env("GLEANER_ENROL"))
    .addOption(
      new Option("--ca <file>", "also trust the certificate authority in this file")
        .env("GLEANER_CA")
        .argParser(certificateFile),
    )
    .addOption(new Option("--name <name>", "the name to enrol under (default: the host's name)").env("GLEANER_NAME"))
    .addOption(new Option("--cpus <count>", "cores to offer (default: all)").env("GLEANER_CPUS").argParser(positive))
    .addOption(new Option("--memory <size>", "memory to offer (default: all)").env("GLEANER_MEMORY").argParser(size))
    .addOption(
      new Option("--cache-size <size>", "the most disk space to use for cached inputs, data sets, images and software")
        .env("GLEANER_CACHE_SIZE")
        .argParser(size)
        .default(10 * 1024 ** 3, "10GB"),
    )
    .option(
      "--max-processes <count>",
      "the most processes and threads that a job may have (default: 1024 a core, at least 2048)",
      positive,
    )
    .option("--gpus <devices>", "the GPUs to offer, such as 0,1 (default: those that nvidia-smi lists)", (list) =>
      list.split(",").filter(Boolean),
    )
    .addOption(
      new Option("--attribute <name=value>", "add this to the machine's ad (repeatable)")
        .argParser(addAttribute)
        .default({}, "none"),
    )
    .addOption(
      new Option("--share <folder>", "let jobs read this folder too, and find programs in its bin (repeatable)")
        .argParser(addFolder)
        .default([], "none"),
    )
    .addOption(
      new Option("--hide <folder>", "hide this part of a system or shared folder from jobs (repeatable)")
        .argParser(addFolder)
        .default([], "none"),
    )
    .addOption(
      new Option("--allow-ports <ports>", "let jobs connect to these TCP ports of the PC itself, such as 27000,27001")
        .env("GLEANER_ALLOW_PORTS")
        .argParser(addPorts)
        .default([], "none"),
    )
    .addOption(
      new Option(
        "--job-network <kind>",
        "whether jobs have networks of their own; auto shares the PC's if they would have none",
      )
        .env("GLEANER_JOB_NETWORK")
        .choices(NETWORK_CHOICES)
        .default("private"),
    )
    .addOption(
      new Option(
        "--sleep-command <program>",
        "a program that puts the PC to sleep, to use in place of the system's own way",
      ).env("GLEANER_SLEEP_COMMAND"),
    )
    .addOption(isSwitchedOff(process.env.GLEANER_NO_UPDATES) ? noUpdates : noUpdates.env("GLEANER_NO_UPDATES"));
}

/** The flags that give these options again, wherever they came from. The token is left out, since anybody can read a service's. */
export function flagsFor({
  portal,
  ca,
  cpus,
  memory,
  cacheSize,
  maxProcesses,
  gpus,
  sleepCommand,
  share,
  hide,
  allowPorts,
  jobNetwork,
  attribute,
  updates,
}: MachineOptions): string[] {
  const kibibytes = (bytes: number | undefined): string | undefined =>
    bytes === undefined ? undefined : `${Math.ceil(bytes / 1024)}KB`;
  const once = {
    portal,
    ca,
    cpus,
    memory: kibibytes(memory),
    "cache-size": kibibytes(cacheSize),
    "max-processes": maxProcesses,
    gpus: gpus?.join(","),
    "sleep-command": sleepCommand,
    "allow-ports": allowPorts.join(",") || undefined,
    "job-network": jobNetwork === "private" ? undefined : jobNetwork,
  };
  return [
    ...Object.entries(once).flatMap(([flag, value]) => (value === undefined ? [] : [`--${flag}`, String(value)])),
    ...share.flatMap((folder) => ["--share", folder]),
    ...hide.flatMap((folder) => ["--hide", folder]),
    ...Object.entries(attribute).flatMap(([name, text]) => ["--attribute", `${name}=${text}`]),
    ...(updates ? [] : ["--no-updates"]),
  ];
}

export interface RunOptions extends MachineOptions {
  dir: string;
  exitWhenOffline?: number;
  deadline?: Instant;
  service?: boolean;
  /** Folders, separated by colons. */
  jobPath?: string;
  jobLibraryPath?: string;
}
