import pLimit from "p-limit";
import { type DraftFile, FileSet, standIn } from "@/components/files/file-set";
import { api } from "@/lib/client/hooks";
import {
  isDag,
  kindOfDescription,
  parseLazily,
  readDescription,
  readWorkflow,
  subFolder,
  type WorkflowDescription,
  WorkflowFolder,
} from "@/lib/formats";
import {
  baseName,
  checkRunnable,
  countOf,
  type FileEntry,
  FileTree,
  isAbsolute,
  isRefusal,
  LIMITS,
  normalise,
  type Template,
} from "@/lib/model";
import { previewOf, type Prospect, prospectOf } from "./preview";

const USUAL_ENDINGS = /\.(dag|sub|submit|condor|job|xrsl|rsl)$/i;
const MOST_LOOKED_AT = 40;
const SMALL_BYTES = 64 * 1024;

/** The DAG files and submit files among the files, known by their content. The one to submit comes first. */
export async function findDescriptions(set: FileSet): Promise<string[]> {
  const rankOf = ({ path }: DraftFile): number =>
    (USUAL_ENDINGS.test(path)
      ? Number(!/\.dag$/i.test(path)) * 10
      : 100 + Number(/\.\w+$/.test(path) && !/\.txt$/i.test(path)) * 100) + path.split("/").length;
  const small = set.view.files.filter(
    ({ path, sizeBytes, isArchive }) =>
      !isArchive && sizeBytes <= (USUAL_ENDINGS.test(path) ? LIMITS.descriptionBytes : SMALL_BYTES),
  );
  const found = await pLimit(8).map(
    small.sort((one, other) => rankOf(one) - rankOf(other)).slice(0, MOST_LOOKED_AT),
    async ({ path }) => {
      const text = new TextDecoder().decode(await set.read(path));
      return {
        path,
        text,
        kind: kindOfDescription(path, text) ?? (/\.(sub|submit|xrsl)$/i.test(path) ? "jobs" : undefined),
      };
    },
  );
  const workflows = found.filter(({ kind }) => kind === "workflow");
  // A DAG file that another names is a part of that one.
  const isPart = ({ path }: { path: string }): number =>
    Number(workflows.some((other) => other.path !== path && other.text.includes(baseName(path))));
  return [
    ...workflows.toSorted((one, other) => isPart(one) - isPart(other)),
    ...found.filter(({ kind }) => kind === "jobs"),
  ].map(({ path }) => path);
}

export interface Written {
  set: FileSet;
  path: string;
  /** As it stands in the editor. */
  text: string;
  environment: Record<string, string>;
}

export type Reading = { prospect: Prospect; /** The folder that its paths start from. */ top: string } & (
  { kind: "jobs"; template: Template } | { kind: "workflow" }
);

function seenFrom(top: string, path: string): string {
  if (top === "" || isAbsolute(path)) return path;
  return path.startsWith(top) ? path.slice(top.length) : top.replace(/[^/]+/g, "..") + path;
}

/** Paths start from the top of what was dropped or, if they work only from there, from the description's own folder. */
export async function readWritten(source: Written, seed = 0): Promise<Reading> {
  const own = source.path.replace(/[^/]*$/, "");
  return readFrom("", source, seed).catch((error: unknown) => {
    if (own === "" || !isRefusal(error)) throw error;
    return readFrom(own, source, seed);
  });
}

/** By a set's list of paths, which is another array after any change to its files. */
const loaded = new WeakMap<string[], Map<string, Uint8Array>>();

async function readFrom(top: string, { set, path, text, environment }: Written, seed: number): Promise<Reading> {
  const [bytes, file] = [new TextEncoder().encode(text), seenFrom(top, path)];
  const entries = [
    ...set.view.files.filter((each) => each.path !== path),
    { path, sizeBytes: bytes.length, entry: undefined },
  ].map((each): FileEntry => ({
    ...(each.entry?.kind === "folder" ? each.entry : standIn(each.path, each.sizeBytes)),
    path: seenFrom(top, each.path),
  }));
  const cache = loaded.get(set.view.paths) ?? new Map<string, Uint8Array>();
  loaded.set(set.view.paths, cache);
  const load = async (key: string): Promise<Uint8Array> =>
    cache.get(key) ?? cache.set(key, await set.read(key)).get(key) ?? bytes;
  // Or a workflow would be parsed afresh for each of its submit files.
  if (isDag(text))
    await pLimit(8).map(
      set.view.files.filter((each) => USUAL_ENDINGS.test(each.path) && each.sizeBytes <= SMALL_BYTES),
      (each) => load(each.path),
    );
  const [tree, byPath] = [new FileTree(entries), new Map(entries.map((entry) => [entry.path, entry]))];
  return parseLazily({ known: (key) => (key === path ? bytes : cache.get(key)), load }, (bytesOf): Reading => {
    const folder = {
      ...subFolder(new WorkflowFolder(byPath, normalise, bytesOf), "."),
      absence: "is not among the files",
    };
    const surroundings = { folder, environment, seed };
    if (isDag(text))
      return { kind: "workflow", top, prospect: prospectOfWorkflow(readWorkflow(file, surroundings), tree) };
    const { plan, template, notices } = readDescription(file, surroundings);
    checkRunnable(plan);
    return { kind: "jobs", top, template, prospect: prospectOf(plan, tree, notices) };
  });
}

function prospectOfWorkflow({ nodes, plans, notices }: WorkflowDescription, tree: FileTree): Prospect {
  const jobs = [...plans]
    .slice(0, 4)
    .map(([{ name }, plan]) => previewOf(plan.job(0), tree, `Node ${name}: ${countOf(plan.jobs, "job")}`));
  return {
    size: `a workflow of ${countOf(nodes.length, "node")}`,
    jobs,
    template: [...plans.values()][0]?.template,
    notices,
  };
}

export async function sendWritten(source: Written, key: string, seed: number): Promise<{ batch: number }> {
  const entries = await source.set.entries();
  const reading = await readWritten(source, seed);
  const files = entries.map((entry) => ({ ...entry, path: seenFrom(reading.top, entry.path) }));
  if (reading.kind === "jobs") return api.call("submitBatch", { template: reading.template, files, key });
  const file = seenFrom(reading.top, source.path);
  const edited: FileEntry = {
    kind: "file",
    path: file,
    executable: false,
    ...(await api.call("uploadFile", {}, { bytes: new Blob([source.text]) })),
  };
  return api.call("submitWorkflow", {
    file,
    files: [edited, ...files.filter(({ path }) => path !== file)],
    environment: source.environment,
    key,
  });
}
