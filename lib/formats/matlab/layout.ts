// Where a run's files lie in a job's folder. The project has a folder of its own, so that a call that lists or searches
// its folder sees nothing of the driver, or of the calls before it.

import { baseName, type FileEntry, foldersAbove, type MatlabSettings } from "@/lib/model";
import { isNumberedAmong } from "./numbered-files";
import { MOST_PROJECT_FILES } from "./project";

export const MATLAB_FILES = {
  /** These are in public/matlab, as the driver's parts are. The user's code may call the last three. */
  code: ["gleaner_main.m", "gleaner_stream.m", "gleaner_checkpoint.m", "gleaner_resume.m"],
  driverParts: [
    "gleaner_call.m",
    "gleaner_plain.m",
    "gleaner_progress.m",
    "gleaner_project.m",
    "gleaner_reuse.m",
    "gleaner_session.m",
    "gleaner_shared.m",
  ],
  plan: "gleaner_plan.mat",
  saved: "gleaner_results.mat",
  results: "results.mat",
  launcher: "gleaner_launch.cjs",
  program: "gleaner_program",
  compilerOptions: "gleaner_options.txt",
};

export const DRIVER_FILES = [...MATLAB_FILES.code, ...MATLAB_FILES.driverParts];

export const JOB_FOLDERS = {
  /** Holds the project, under its own name. Calls run here. */
  work: "gleaner_work",
  /** A packed job's second copy of the project, from which the driver puts back what a call has changed. */
  originals: "gleaner_originals",
  numbered: "gleaner_numbered",
};

type Settings = Pick<MatlabSettings, "indexedFiles" | "projectName">;

export const projectFolderOf = ({ projectName }: Settings): string => `${JOB_FOLDERS.work}/${projectName}`;

/** The files that every call gets. The portal's helpers stand in for the user's copies of them. */
export const commonFilesOf = (files: FileEntry[], { indexedFiles }: Settings): FileEntry[] =>
  files.filter(
    ({ kind, path }) =>
      kind === "file" &&
      !DRIVER_FILES.includes(baseName(path)) &&
      !indexedFiles.includes(path) &&
      !isNumberedAmong(indexedFiles, path),
  );

/** Outer folders come first. */
export const foldersOf = (files: FileEntry[]): string[] => [
  ...new Set(files.flatMap(({ kind, path }) => foldersAbove(kind === "folder" ? `${path}/` : path))),
];

/** A job has no room for two copies of a project with very many files. */
export const canBePacked = (files: FileEntry[], settings: Settings): boolean =>
  2 * commonFilesOf(files, settings).length <= MOST_PROJECT_FILES;

export function layOut(files: FileEntry[], settings: Settings, { isPacked }: { isPacked: boolean }): FileEntry[] {
  const under = (folder: string, some: FileEntry[]): FileEntry[] =>
    some.map((entry) => ({ ...entry, path: `${folder}/${entry.path}` }));
  const common = commonFilesOf(files, settings);
  const numbered = files.filter(({ kind, path }) => kind === "file" && isNumberedAmong(settings.indexedFiles, path));
  return [
    ...under(projectFolderOf(settings), common),
    ...under(JOB_FOLDERS.originals, isPacked ? common : []),
    ...under(JOB_FOLDERS.numbered, numbered),
  ];
}
