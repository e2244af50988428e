import { Command, Option } from "commander";
import { run } from "../run";
import { positive, type RunOptions, unixTime, withMachineOptions } from "./options";

export const runCommand = withMachineOptions(
  new Command("run").description("run the agent in the foreground, as for a trial"),
)
  .addOption(
    new Option("--dir <folder>", "where to keep the credential, the cache and the jobs")
      .env("GLEANER_DIR")
      .makeOptionMandatory(),
  )
  .addOption(
    new Option(
      "--exit-when-offline <seconds>",
      "stop once the agent is idle and has not reached the portal for this long",
    )
      .env("GLEANER_EXIT_WHEN_OFFLINE")
      .argParser(positive),
  )
  .addOption(
    new Option("--deadline <seconds>", "evict all jobs and stop at this time, in seconds since 1970")
      .env("GLEANER_DEADLINE")
      .argParser(unixTime),
  )
  .addOption(new Option("--job-path <folders>", "put these first on jobs' PATH, on Linux").env("GLEANER_JOB_PATH"))
  .addOption(
    new Option("--job-library-path <folders>", "give jobs this LD_LIBRARY_PATH").env("GLEANER_JOB_LIBRARY_PATH"),
  )
  .option("--service", "exit after an update, for a service manager to start the agent again")
  .action(async (options: RunOptions) => process.exit(await run(options)));
