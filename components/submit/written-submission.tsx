import { lazy, type ReactNode, Suspense, useCallback, useMemo, useState } from "react";
import { FileSet, useFileSet } from "@/components/files/file-set";
import { SelectField } from "@/components/kit/field";
import { Card } from "@/components/kit/layout";
import { useWorked } from "@/components/kit/outcome";
import { readText } from "@/lib/formats";
import { readWritten, sendWritten } from "./descriptions";
import type { Remark } from "./editor";
import { SubmitLayout } from "./submit-layout";

const Editor = lazy(() => import("./editor"));

const NEW_FILE = "job.sub";
const STARTER = `# Each job gets its number, from 0, in $(Process).
executable = echo
transfer_executable = false
arguments = Hello from job $(Process)
request_memory = 512 MB

queue 10
`;

/** It holds only while the file is the one that it was made from. */
export interface Edit {
  original: string | undefined;
  text: string;
}

interface Props {
  set: FileSet;
  /** The descriptions among the files, the likeliest first. */
  found: string[];
  environment: Record<string, string>;
  /** What has been typed, by path. */
  edits: ReadonlyMap<string, Edit>;
  onEdit: (path: string, edit: Edit) => void;
  filesCard: ReactNode;
}

/** The lines of messages that start with a place in this file. */
function remarksOn(path: string, messages: string[], severity: Remark["severity"]): Remark[] {
  return messages.flatMap((text) => {
    const [, file = "", line, message = ""] = /^(.+?):(\d+): (.*)/.exec(text) ?? [];
    return file && path.endsWith(file) ? { line: Number(line), severity, message } : [];
  });
}

/** A submit file, a DAG file, a short description or xRSL, in an editor. */
export function WrittenSubmission({ set, found, environment, edits, onEdit, filesCard }: Props): ReactNode {
  const { paths } = useFileSet(set);
  const [chosen = "", setChosen] = useState<string>();
  const path = found.includes(chosen) ? chosen : (found[0] ?? NEW_FILE);
  const original = useWorked(
    useCallback(async () => (paths.includes(path) ? decoded(path, await set.read(path)) : STARTER), [set, path, paths]),
  );
  const edit = edits.get(path);
  const text = edit && edit.original === original?.value ? edit.text : original?.value;
  const reading = useWorked(
    useCallback(
      async () => (text === undefined ? undefined : readWritten({ set, path, text, environment })),
      [set, path, text, environment],
    ),
    paths,
  );
  const remarks = useMemo(
    () => [
      ...remarksOn(path, reading?.obstacle?.split("\n") ?? [], "error"),
      ...remarksOn(path, reading?.value?.prospect.notices ?? [], "warning"),
    ],
    [path, reading],
  );
  const prospect = reading?.value
    ? { value: reading.value.prospect }
    : { obstacle: reading?.obstacle ?? original?.obstacle ?? "Reading…" };
  return (
    <SubmitLayout
      prospect={prospect}
      draft={[path, text, paths]}
      send={(key, seed) => sendWritten({ set, path, text: text ?? "", environment }, key, seed)}
    >
      {filesCard}
      <Card title={path} aside="A submit file, a DAG, a short description or xRSL">
        {found.length > 1 && (
          <SelectField label="Which to submit" value={path} onChange={({ target }) => setChosen(target.value)}>
            {found.map((each) => (
              <option key={each} value={each}>
                {each}
              </option>
            ))}
          </SelectField>
        )}
        <div className="min-h-64">
          <Suspense>
            {text !== undefined && (
              <Editor
                label="Description"
                text={text}
                remarks={remarks}
                onChange={(edited) => onEdit(path, { original: original?.value, text: edited })}
              />
            )}
          </Suspense>
        </div>
      </Card>
    </SubmitLayout>
  );
}

/** Refuses what is not text, in the words that the command line uses. */
function decoded(path: string, bytes: Uint8Array): string {
  return readText({ kindOf: () => "file", list: () => [], sizeOf: () => bytes.length, read: () => bytes }, path);
}
