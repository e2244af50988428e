// The options that `run` and `map` share.

import { type Command, Option } from "commander";
import { type CommandBatch, needsIn, textsOfNeeds, USUAL_NEEDS } from "@/lib/formats";
import { invalid, type Setting } from "@/lib/model";
import { settingIn } from "../reading";

export interface CommandOptions {
  input: string[];
  only?: boolean;
  software?: string;
  image?: string;
  dataset: string[];
  env: string[];
  cpus: string;
  memory: string;
  disk: string;
  gpus: string;
  timeLimit?: string;
  retries: string;
  system?: string;
  runAt?: string;
  set: string[];
  name?: string;
}

const collect = (text: string, all: string[]): string[] => [...all, text];
const USUAL = textsOfNeeds(USUAL_NEEDS);

export const withCommandOptions = (command: Command): Command =>
  command
    // Whatever follows the first word of the user's command belongs to that.
    .passThroughOptions()
    .optionsGroup("Files and software:")
    .addOption(
      new Option("--input <path>", "also send this file or folder (repeatable)").argParser(collect).default([], "none"),
    )
    .option("--only", "send only what --input names, and not the files that the command names")
    .option("--software <file>", "an environment.yml, requirements.txt or renv.lock, or the name of software")
    .option("--image <image>", "run in this container image: docker://NAME, a .sif file or a .tar file")
    .addOption(
      new Option("--dataset <name>", "a data set, which appears as a folder of that name (repeatable)")
        .argParser(collect)
        .default([], "none"),
    )
    .addOption(
      new Option(
        "--env <name[=value]>",
        "set this variable; without a value, it gets the one that it has here (repeatable)",
      )
        .argParser(collect)
        .default([], "none"),
    )
    .optionsGroup("What each job needs:")
    .option("--cpus <count>", "how many cores", USUAL.cpus)
    .option("--memory <size>", "how much memory; a job that outgrows it is given more", USUAL.memory)
    .option("--disk <size>", "how much disk space, for what the job writes", USUAL.disk)
    .option("--gpus <count>", "how many GPUs", USUAL.gpus)
    .option("--time-limit <time>", "the longest that a job may take, such as 30min (default: none)")
    .option("--retries <count>", "how often a job that fails runs again", USUAL.retries)
    .addOption(
      new Option("--system <name>", "the operating system (default: whichever suits the program)").choices([
        "linux",
        "windows",
      ]),
    )
    .option("--run-at <place>", "where the jobs run: campus, or the name of a site (default: wherever there is room)")
    .addOption(
      new Option("--set <line>", 'any line of a submit file, such as "requirements = HasJava" (repeatable)')
        .argParser(collect)
        .default([], "none"),
    )
    .option("--name <text>", "a name for the batch (default: the command)");

export function termsIn(options: CommandOptions): Omit<CommandBatch, "name" | "program" | "jobs"> {
  const { cpus, memory, disk, gpus, retries, timeLimit: time = "", system = "any", runAt = "" } = options;
  return {
    needs: needsIn({ ...USUAL, cpus, memory, disk, gpus, retries, time, system, runAt }),
    software: options.software,
    image: options.image,
    dataSets: options.dataset,
    environment: Object.fromEntries(options.env.map(variableIn)),
    settings: options.set.map((line): Setting => settingIn(line, "--set")),
  };
}

function variableIn(text: string): [name: string, value: string] {
  const [, name, given] = /^([A-Za-z_]\w*)(?:=([^]*))?$/.exec(text) ?? [];
  if (!name) throw invalid(`expected NAME or NAME=value, but found "${text}"`, "--env");
  const value = given ?? process.env[name];
  if (value === undefined) throw invalid(`${name} is not set here. Give its value, as in ${name}=1`, "--env");
  return [name, value];
}

export const nameFor = (words: string[], { name }: Pick<CommandOptions, "name">): string =>
  name ??
  Array.from(words.join(" ").replace(/[\s\p{Cc}]+/gu, " "))
    .slice(0, 60)
    .join("")
    .trim();
