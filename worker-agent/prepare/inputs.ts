import { unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { FileEntry, UrlInput, WorkOrder } from "@/lib/model";
import { pace } from "../pacing";
import type { Platform } from "../platform/platform";
import { fetchUrl } from "./fetch-url";
import { type JobFiles, makePlaceFor, placeAll } from "./job-files";
import { LargeInputs } from "./large-inputs";
import type { Step, StepContext } from "./step";

type Input = FileEntry | UrlInput;

/** Puts the job's inputs in its folder, unless it runs where they lie. */
export const inputs = (platform: Pick<Platform, "layering">, files: JobFiles): Step => ({
  async prepare(attempt) {
    if (attempt.earlier.workingFolder !== undefined) return undefined;
    const wanted = inputsOf(attempt.order);
    const stored = wanted.filter((input) => "hash" in input);
    const noteArrival = files.cache.expect([...stored, ...(attempt.order.checkpoints?.restore ?? [])]);
    const large = await LargeInputs.among(stored, platform, files, attempt);
    await placeAll(wanted, attempt.signal, (input) => place(files, large, attempt, input));
    const lent = new Set(large.lent.map(({ path }) => path));
    for (const path of lent) {
      await pace();
      unlinkSync(join(attempt.workspace.work, path));
    }
    return {
      inputs: wanted.map(({ path }) => path).filter((path) => !lent.has(path)),
      lentInputs: large.lent,
      layers: [...large.layers],
      beforeStart: [noteArrival],
    };
  },
});

/** Without those of which the job's checkpoint has a later version. */
function inputsOf({ inputs: stored, urls, checkpoints }: WorkOrder): Input[] {
  const saved = new Set(checkpoints?.restore.filter(({ role }) => role === "file").map(({ path }) => path));
  return [...stored, ...(urls?.inputs ?? [])].filter(({ path }) => !saved.has(path));
}

async function place(files: JobFiles, large: LargeInputs, attempt: StepContext, input: Input): Promise<void> {
  const target = await makePlaceFor(attempt.workspace.work, input.path, !("executable" in input));
  if ("url" in input) return fetchUrl(files.transfers, attempt, input, target);
  if (input.kind === "folder") return;
  // An empty file keeps a lent one's place until all are there, so that a clash of names shows.
  if (await large.lend(input)) writeFileSync(target, "");
  else await files.copy(attempt, input, target);
}
