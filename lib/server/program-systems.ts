import { isAmbiguousProgram, Plan, sourcesOf, type FileEntry, type System, type Template } from "@/lib/model";
import type { Blobs } from "@/lib/blobs";

/** Notes in a template which system its programs are for, where their names leave that open. */
export async function withSystems(blobs: Blobs, template: Template, files: FileEntry[]): Promise<Template> {
  const unsure = files.filter((entry) => entry.kind === "file").filter(({ path }) => isAmbiguousProgram(path));
  if (unsure.length === 0) return template;
  const programs = sourcesOf(new Plan(template, 0)).filter(({ key }) => key === "executable");
  const paths = new Set(programs.map(({ path }) => path));
  const systems: Record<string, System> = {};
  for (const { path, hash } of unsure.filter((entry) => paths.has(entry.path)))
    systems[path] = (await blobs.slice(hash, 0, 2)).toString("latin1") === "MZ" ? "windows" : "unix";
  return { ...template, systems };
}
