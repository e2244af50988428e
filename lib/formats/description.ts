import {
  checkSize,
  checkSources,
  isUrl,
  type JobSettings,
  type PlacedSource,
  Plan,
  readInitialFolder,
  readJobSpec,
  sampledJobs,
  sourcesOf,
  type Template,
} from "@/lib/model";
import type { Folder } from "./folder";
import { noticesOnKeys } from "./submit/notices";
import { parseSubmitFile, type Surroundings } from "./submit/parser";

export interface Description {
  template: Template;
  /** As if it were batch 1. */
  plan: Plan;
  /** The files and folders that must go with it. */
  sources: PlacedSource[];
  notices: string[];
}

/** Reads a description, and refuses one that is faulty or names files that are not there. */
export function readDescription(path: string, surroundings: Surroundings): Description {
  const parsed = parseSubmitFile(path, surroundings);
  const plan = new Plan(parsed.template, 1);
  checkSize(plan);
  for (const job of sampledJobs(plan)) {
    readJobSpec(job);
    checkInitialFolder(job, surroundings.folder);
  }
  const sources = sourcesOf(plan).filter((source) => !isUrl(source.path) && !source.path.includes("$$("));
  checkSources(sources, (source) => surroundings.folder.kindOf(source));
  return { template: parsed.template, plan, sources, notices: [...parsed.notices, ...noticesOnKeys(parsed)] };
}

function checkInitialFolder(job: JobSettings, folder: Folder): void {
  const path = readInitialFolder(job);
  if (path !== undefined && folder.kindOf(path) !== "folder")
    throw job.refusal("initialdir", `there is no folder ${path}`);
}
