import { type FileEntry, type NodeSpec, resolvePath, type StepFacts, type Template } from "@/lib/model";
import { mentionedFiles } from "./mentions";
import { parseDag } from "./parser";
import { readNodeJob, scriptTemplate } from "./step";
import { WorkflowFolder } from "./workflow-folder";

export type Step = { template: Template; files: FileEntry[] } | { nodes: NodeSpec[] };

/** Beyond this, copying the whole folder for each script would cost more than the workflow's own work. */
const MOST_FILES_FOR_A_SCRIPT = 2_000;

/** What a node's step is to run, given the workflow's files as they are now.  */
export function readStep(facts: StepFacts, folder: WorkflowFolder): Step {
  const { spec, step } = facts;

  if (step === "job" && spec.kind === "dag")
    return { nodes: parseDag(spec.file, { ...facts, folder }, spec.directory).nodes };
  if (step === "job") {
    const { template, sources } = readNodeJob(facts, folder);
    return { template, files: folder.entriesFor(sources.map(({ path }) => path)) };
  }
  const words = (step === "pre" ? spec.pre : spec.post) ?? [];
  const all = folder.entriesFor([spec.directory, resolvePath(spec.directory, words[0] ?? "")]);
  const files =
    all.length <= MOST_FILES_FOR_A_SCRIPT
      ? all
      : folder.entriesFor([...mentionedFiles(words, spec.directory, folder), ...facts.nearOutputs()]);
  const hasFolder = files.some(({ path }) => path === spec.directory);
  return {
    template: scriptTemplate(facts, folder),
    files: hasFolder ? files : [...files, { kind: "folder", path: spec.directory }],
  };
}
