import { type ReactNode, useState } from "react";
import { FileDrop } from "@/components/files/file-drop";
import { Button } from "@/components/kit/button";
import { Notice, Problem } from "@/components/kit/feedback";
import { CheckField, SelectField, TextField } from "@/components/kit/field";
import { Card, More } from "@/components/kit/layout";
import {
  type CodeFile,
  describeLeftBehind,
  describeSize,
  IGNORE_FILE,
  partsOfProject,
  pathFolderOf,
} from "@/lib/formats";
import { foldersAbove, someOf } from "@/lib/model";
import { startFolderIn } from "./draft";
import type { ProjectFiles, ProjectState } from "./project-files";
import type { Wizard } from "./use-wizard";

export function CodeStep({ wizard }: { wizard: Wizard }): ReactNode {
  const { set, state, draft, change, paths, choices, entry } = wizard;
  const { reached } = wizard.survey;
  return (
    <Card title="1. Code">
      <FileDrop
        label="Files"
        set={set}
        hint={`Your project's folder, or a standalone program with its readme.txt. Hidden files stay behind, and so does what a ${IGNORE_FILE} lists.`}
      />
      {state.fault && <Problem error={new Error(state.fault)} />}
      {describeLeftBehind(state.leftBehind).map((line) => (
        <p key={line} className="text-xs text-muted wrap-anywhere">
          {line}
        </p>
      ))}
      {state.bulky && <BulkyProject key={state.bulky.reason} set={set} bulky={state.bulky} />}
      {entry !== undefined && (
        <SelectField
          label="Run"
          value={entry}
          hint={summaryOf(reached)}
          onChange={({ target }) => change({ entry: target.value })}
        >
          {choices.map((path) => (
            <option key={path} value={path}>
              {path}
            </option>
          ))}
        </SelectField>
      )}
      {entry !== undefined && reached.length > 0 && (
        <PathChoices draft={draft} change={change} entry={entry} paths={paths} />
      )}
    </Card>
  );
}

function summaryOf([entry, ...called]: CodeFile[]): string {
  if (!entry) return "A standalone program.";
  const kind =
    entry.kind === "script"
      ? "A script, whose variables are its results."
      : `A function of ${entry.inputs.join(", ") || "nothing"} that gives ${entry.outputs.join(", ") || "nothing"}.`;
  return called.length > 0 ? `${kind} It may call ${someOf(called.map(({ path }) => path))}.` : kind;
}

function PathChoices({
  draft,
  change,
  entry,
  paths,
}: Pick<Wizard, "draft" | "change" | "paths"> & { entry: string }): ReactNode {
  const own = pathFolderOf(entry);
  const start = startFolderIn(draft, paths) ?? own;
  const starts = [...new Set([own, start, ...foldersAbove(own).toReversed(), "."])];
  return (
    <>
      <CheckField
        label="Add subfolders to the path"
        hint="As in MATLAB, a call finds the functions in its own folder and in those that the code adds with addpath. This adds every folder of the project."
        checked={draft.addsSubfolders}
        onChange={({ target }) => change({ addsSubfolders: target.checked })}
      />
      <More label="Choose the folders yourself" open={draft.pathFolders !== "" || start !== own}>
        <div className="grid gap-4 sm:grid-cols-2">
          <TextField
            label="Folders to add to the path"
            placeholder="lib, tools/solvers"
            hint="With the box above, only these and their subfolders are added."
            spellCheck={false}
            value={draft.pathFolders}
            onChange={({ target }) => change({ pathFolders: target.value })}
          />
          <SelectField
            label="Each call starts in"
            hint="A name such as data/sites.csv is looked for from here."
            value={start}
            onChange={({ target }) => change({ startIn: target.value === own ? undefined : target.value })}
          >
            {starts.map((folder) => (
              <option key={folder} value={folder}>
                {folder === "." ? "The project's top folder" : folder}
              </option>
            ))}
          </SelectField>
        </div>
      </More>
    </>
  );
}

const MOST_PARTS = 8;

function BulkyProject({ set, bulky }: { set: ProjectFiles; bulky: NonNullable<ProjectState["bulky"]> }): ReactNode {
  const [unwanted, setUnwanted] = useState<string[]>([]);
  const { reason, folder, files } = bulky;
  const parts = partsOfProject(files.map(({ path, sizeBytes }) => ({ path: path.slice(folder.length), sizeBytes })));
  const isIn = (path: string, name: string): boolean =>
    name.endsWith("/") ? path.startsWith(folder + name) : path === folder + name;
  const chosen = files.filter(({ path }) => !unwanted.some((name) => isIn(path, name)));
  return (
    <div role="group" aria-label="What to send" className="space-y-2">
      <Notice>{reason} None of the project has been sent yet. Untick what the calls do not need.</Notice>
      {parts.slice(0, MOST_PARTS).map(({ name, files: inside }) => (
        <CheckField
          key={name}
          label={`${name} (${describeSize(inside)})`}
          checked={!unwanted.includes(name)}
          onChange={({ target }) =>
            setUnwanted(target.checked ? unwanted.filter((each) => each !== name) : [...unwanted, name])
          }
        />
      ))}
      <div className="flex gap-2">
        <Button tone="primary" disabled={chosen.length === 0} onClick={() => set.choose(chosen)}>
          Send {describeSize(chosen)}
        </Button>
        <Button onClick={() => set.choose([])}>Cancel</Button>
      </div>
    </div>
  );
}
