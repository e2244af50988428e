import { hostname } from "node:os";
import { resolve } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { type AdTexts, printScalar, type Scalar } from "@/lib/classad";
import { bytesIn, constantIn } from "@/lib/model";
import { run, type RunOptions } from "../run";

function positive(text: string): number {
  if (!/^[1-9]\d{0,4}$/.test(text)) throw new InvalidArgumentError("Expected a whole number from 1.");
  return Number(text);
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

/** A value that is not a number, a truth or a quoted text is taken as text, since shells eat quotes. */
function addAttribute(text: string, attributes: AdTexts): AdTexts {
  const [, name, value = ""] = /^([A-Za-z]\w*)\s*=\s*([^]*)$/.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("Expected NAME=VALUE.");
  const constant = constantIn(value);
  return {
    ...attributes,
    [name]: printScalar(
      ["bigint", "number", "boolean", "string"].includes(typeof constant) ? (constant as Scalar) : value,
    ),
  };
}

const addFolder = (folder: string, folders: string[]): string[] => [...folders, resolve(folder)];

export const runCommand = new Command("run")
  .description("run in the foreground")
  .addOption(
    new Option("--portal <url>", "the portal's address").env("GLEANER_PORTAL").argParser(address).makeOptionMandatory(),
  )
  .addOption(new Option("--enrol <token>", "a token from gleaner enrol, needed the first time").env("GLEANER_ENROL"))
  .addOption(
    new Option("--dir <folder>", "where to keep the credential, the cache and the jobs")
      .env("GLEANER_DIR")
      .makeOptionMandatory(),
  )
  .addOption(
    new Option("--name <name>", "the name to enrol under").env("GLEANER_NAME").default(hostname(), "the host's name"),
  )
  .addOption(new Option("--cpus <count>", "cores to offer (default: all)").env("GLEANER_CPUS").argParser(positive))
  .addOption(new Option("--memory <size>", "memory to offer (default: all)").env("GLEANER_MEMORY").argParser(size))
  .addOption(
    new Option("--cache-size <size>", "the most to keep of jobs' inputs")
      .env("GLEANER_CACHE_SIZE")
      .argParser(size)
      .default(10 * 1024 ** 3, "10GB"),
  )
  .option("--gpus <devices>", "the GPUs to offer, such as 0,1 (default: those that nvidia-smi lists)", (list) =>
    list.split(",").filter(Boolean),
  )
  .option("--attribute <name=value>", "add this to the machine's ad (repeatable)", addAttribute, {})
  .option("--share <folder>", "let jobs read this folder too, and find programs in its bin (repeatable)", addFolder, [])
  .option("--hide <folder>", "hide this part of a system or shared folder from jobs (repeatable)", addFolder, [])
  .addOption(
    new Option("--exit-when-offline <seconds>", "stop when idle with the portal away this long")
      .env("GLEANER_EXIT_WHEN_OFFLINE")
      .argParser(positive),
  )
  .action((options: RunOptions) => run(options));
