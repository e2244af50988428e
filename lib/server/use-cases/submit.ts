import { randomInt } from "node:crypto";
import { adviseOn, onSubmit, onSubmitWorkflow } from "@/lib/engine";
import { parseDag } from "@/lib/formats";
import { baseName, type FileEntry, invalid, pathInFolder, Plan, readNotification, someOf } from "@/lib/model";
import type { Call, UseCase } from "./use-case";
import { withSystems } from "../program-systems";

/** The caller must have uploaded each file, since knowing a hash must not give anyone another user's bytes. */
async function checkUploaded({ store, caller }: Call, files: FileEntry[]): Promise<void> {
  const contents = files.filter((entry) => entry.kind === "file");
  const sizes =
    contents.length === 0
      ? undefined
      : await store.uploadsAmong(
          caller.name,
          contents.map(({ hash }) => hash),
        );
  const absent = contents.filter(({ hash, sizeBytes }) => sizes?.get(hash) !== sizeBytes).map(({ path }) => path);
  if (absent.length > 0) throw invalid(`These files have not been uploaded, or not with this size: ${someOf(absent)}.`);
  if (new Set(files.map(({ path }) => path)).size < files.length) throw invalid("Two of the files have the same path.");
}

export const submitBatch: UseCase<"submitBatch"> = async (call, { files, key, ...given }) => {
  await checkUploaded(call, files);
  const template = await withSystems(call.blobs, given.template, files);
  const { id, size } = await call.loop.run((pool, now) =>
    onSubmit(pool, { owner: call.caller.name, template, files, key }, now),
  );
  return { batch: id, jobs: size };
};

export const checkBatch: UseCase<"checkBatch"> = async ({ loop, caller, mailer }, { template }) => {
  const advice = adviseOn(loop.pool, caller.name, template, Date.now());
  const first = new Plan(template, 1).job(0);
  const { when, to } = readNotification(first);
  const obstacle = when === "never" ? undefined : await mailer.obstacleFor(caller.name, to);
  if (obstacle) advice.warnings.push(first.refusal("notification", obstacle).message);
  return advice;
};

export const submitWorkflow: UseCase<"submitWorkflow"> = async (
  call,
  { file, files, name, folder, environment, done, maxJobs, key },
) => {
  await checkUploaded(call, files);
  const nameOf = (path: string): string => pathInFolder(folder ?? null, path);
  const byPath = new Map(files.map((entry) => [nameOf(entry.path), { ...entry, path: nameOf(entry.path) }]));
  const { nodes } = await call.texts.parse(byPath, nameOf, (stored) => parseDag(file, { folder: stored, environment }));
  const definition = { version: 1 as const, seed: randomInt(2 ** 32), file, environment, done, maxJobs };
  const submission = { owner: call.caller.name, name: name ?? baseName(file), folder, definition, files, nodes, key };
  const { id, size } = await call.loop.run((pool, now) => onSubmitWorkflow(pool, submission, now));
  return { batch: id, nodes: size };
};
