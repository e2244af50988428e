// What `gleaner rerun` changes in a MATLAB run: the files that differ on this computer, and what `--set` says.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Client } from "@/lib/client";
import { countIn, isMatlabCode, needsIn, type NeedsTexts, textsOfNeeds } from "@/lib/formats";
import {
  invalid,
  MATLAB_RUNTIMES,
  type MatlabOrigin,
  type MatlabRun,
  type MatlabSettings,
  type Setting,
} from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { downloadedAmong } from "./downloaded-files";
import { hashOfSent, projectAgain, uploadProject } from "./matlab-origin";
import { collatedFiles } from "./matlab-results";
import { isInside } from "./matlab-walk";
import { tell } from "./terminal";

type Run = ReplyOf<"getMatlabRun">;
export type Contents = Pick<MatlabRun, "settings" | "files">;

/** What the run has brought back lies in its folder too, and is no correction. The test takes an absolute path. */
async function testForResults(
  client: Client,
  run: Run,
  { settings, files }: Contents,
  { folder, root }: MatlabOrigin,
): Promise<(path: string) => boolean> {
  const sent = new Set(files.map(({ path }) => resolve(root, path)));
  const collated = new Set<string>();
  for (const batch of [run.collated, run.batches.collate])
    for (const { path } of batch ? await collatedFiles(client, batch) : []) collated.add(resolve(folder, path));
  const isOfJob = (path: string): boolean =>
    !isMatlabCode(settings.entry) && /^.job-\d+[/\\]/.test(path.slice(folder.length));
  return (path) => !sent.has(path) && (collated.has(path) || isOfJob(path));
}

/** The run's contents with the files that this computer has now, if they came from here. */
export async function withLocalFiles(client: Client, run: Run, stored: Contents): Promise<Contents> {
  const { origin } = stored.settings;
  const here = process.cwd();
  if (!origin || !(here === origin.folder || isInside(here, origin.root)) || !existsSync(origin.root)) {
    const remedy = origin ? `run this in ${origin.folder}` : "choose Correct and rerun on its page in the portal";
    tell(`It keeps the files that it has. To send corrected files, ${remedy}`);
    return stored;
  }
  const isResult = await testForResults(client, run, stored, origin);
  const { settings, ...project } = await projectAgain(stored.settings, origin);
  const batches = [...Object.values(run.batches), ...run.rounds.map(({ batch }) => batch)];
  const had = new Set(stored.files.map(({ path }) => path));
  const added = project.paths.filter((path) => !had.has(path));
  const downloaded = new Set(await downloadedAmong(project.folder, added, (batch) => batches.includes(batch)));
  const paths = project.paths.filter((path) => !downloaded.has(path) && !isResult(resolve(project.folder, path)));
  const files = await uploadProject(client, { ...project, paths });
  const sent = hashOfSent(files, settings.table);
  return sent === origin.sent
    ? stored
    : { files, settings: { ...settings, origin: { ...origin, root: project.folder, sent } } };
}

/** By the names of `gleaner matlab`'s options, and by those of a submit file. */
const NEEDS = new Map<string, keyof NeedsTexts>([
  ...(["cpus", "memory", "disk", "gpus"] as const).flatMap((key) => [
    [key, key] as const,
    [`request_${key}`, key] as const,
  ]),
  ["time_limit", "time"],
  ["retries", "retries"],
  ["max_retries", "retries"],
  ["run_at", "runAt"],
]);

function withSetting(settings: MatlabSettings, { key, value }: Setting): MatlabSettings {
  const { inputs } = settings;
  if (inputs.some(({ name }) => name === key))
    return { ...settings, inputs: inputs.map((input) => (input.name === key ? { name: key, values: value } : input)) };
  const need = NEEDS.get(key);
  if (need) return { ...settings, needs: needsIn({ ...textsOfNeeds(settings.needs), [need]: value }) };
  if (key === "pack") return { ...settings, pack: countIn(value, key, 1, 10_000) };
  if (key === "release") return { ...settings, release: value };
  if (key !== "runtime") return { ...settings, inputs: [...inputs, { name: key, values: value }] };
  const runtime = MATLAB_RUNTIMES.find((each) => each === value);
  if (!runtime) throw invalid(`Choose one of ${MATLAB_RUNTIMES.join(", ")}.`, key);
  return { ...settings, runtime, release: runtime === settings.runtime ? settings.release : undefined };
}

/** A name is an input's, unless the run has no such input and it is that of a request or of the runtime. */
export const withSettings = (settings: MatlabSettings, all: Setting[]): MatlabSettings =>
  all.reduce(withSetting, settings);
