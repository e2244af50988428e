import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useMemo } from "react";
import { Chooser } from "@/components/files/file-drop";
import { Problem } from "@/components/kit/feedback";
import { CheckField, TextArea, TextField } from "@/components/kit/field";
import { Card, More } from "@/components/kit/layout";
import { type CodeFile, hasFixedInputs, numberedSetsIn, textOfTableFile } from "@/lib/formats";
import { formatCount } from "@/lib/model";
import { inputsOfDraft, repeatsOf, type WizardDraft } from "./draft";

interface Props {
  draft: WizardDraft;
  change: (part: Partial<WizardDraft>) => void;
  file: CodeFile | undefined;
  paths: string[];
  isCorrection?: boolean;
}

const NAMES_HINTS: Record<string, string> = {
  script: "The script finds these as variables.",
  function: "Names for what goes into varargin, in order.",
  program: "Their names, in order.",
};

export function SweepStep({ draft, change, file, paths, isCorrection }: Props): ReactNode {
  const inputs = inputsOfDraft(draft, file);
  const load = useMutation({
    mutationFn: (chosen: File) => textOfTableFile(chosen, chosen.name),
    onSuccess: (table) => change({ table }),
  });
  return (
    <Card title="2. Sweep">
      {!hasFixedInputs(file) && (
        <TextField
          label="Inputs"
          placeholder="dose, method"
          spellCheck={false}
          value={draft.names}
          onChange={({ target }) => change({ names: target.value })}
          hint={NAMES_HINTS[file?.kind ?? "program"]}
        />
      )}
      {inputs.length > 0 && (
        <div>
          <div className="grid gap-4 sm:grid-cols-2">
            {inputs.map(({ name, values }) => (
              <TextField
                key={name}
                label={name}
                spellCheck={false}
                autoCapitalize="none"
                value={values}
                onChange={({ target }) => change({ values: { ...draft.values, [name]: target.value } })}
              />
            ))}
          </div>
          <p className="mt-1.5 text-xs text-muted">
            One value or several: 2, 0:0.1:1, linspace(0, 1, 5), [1 2 5]*1e-3, 10.^(-2:0) or {"{'low', 'high'}"}. Every
            combination is run. The word index is the call's number, from 1.
          </p>
        </div>
      )}
      <div className="grid grid-cols-2 gap-4 sm:grid-cols-3">
        <TextField
          label="Repeats"
          hint="Calls for each combination."
          inputMode="numeric"
          value={repeatsOf(draft, paths)}
          onChange={({ target }) => change({ repeats: target.value })}
        />
        <TextField
          label="Seed"
          hint={
            isCorrection
              ? "Each call draws the numbers that it drew before."
              : "Each call gets its own random numbers from this seed."
          }
          readOnly={isCorrection}
          inputMode="numeric"
          value={draft.seed}
          onChange={({ target }) => change({ seed: target.value })}
        />
      </div>
      <NumberedFiles draft={draft} change={change} paths={paths} />
      <More label="Take inputs from a table" open={draft.table !== ""}>
        <TextArea
          label="Table"
          wrap="off"
          hint="A column for each input that is left empty above, and a row for each call."
          value={draft.table}
          onChange={({ target }) => change({ table: target.value })}
        />
        <Chooser
          text="Load a CSV or xlsx file"
          aria-label="Load a CSV or xlsx file"
          onChange={({ target }) => target.files?.[0] && load.mutate(target.files[0])}
        />
        <Problem error={load.error} />
      </More>
    </Card>
  );
}

const MOST_SETS = 5;

function NumberedFiles({ draft, change, paths }: Omit<Props, "file">): ReactNode {
  const { indexedFiles, firstIndex, sweepsFiles } = draft;
  const all = useMemo(() => numberedSetsIn(paths), [paths]);
  const largest = [...all].sort(([, one], [, other]) => other.length - one.length).map(([name]) => name);
  // A set that is chosen stays in the list when only one of its files is left, so that it can be unticked.
  const sizeOf = (name: string): number => all.get(name)?.length ?? 1;
  const names = [...new Set([...largest.slice(0, MOST_SETS), ...indexedFiles])];
  const toggle = (name: string): void =>
    change(
      indexedFiles.includes(name)
        ? { indexedFiles: indexedFiles.filter((each) => each !== name) }
        : { indexedFiles: [...indexedFiles, name], ...(all.get(name)?.includes(0) && { firstIndex: "0" }) },
    );
  return (
    <>
      {names.map((name) => (
        <CheckField
          key={name}
          label={`Give each call one of the ${formatCount(sizeOf(name))} numbered files, as ${name}`}
          checked={indexedFiles.includes(name)}
          onChange={() => toggle(name)}
        />
      ))}
      {indexedFiles.length > 0 && (
        <div className="grid gap-4 sm:grid-cols-3">
          <TextField
            label="First number"
            inputMode="numeric"
            value={firstIndex}
            onChange={({ target }) => change({ firstIndex: target.value })}
          />
          <div className="sm:col-span-2 sm:pt-6">
            <CheckField
              label="Run the whole sweep for each file"
              hint="Otherwise each call takes the next file. As an input, the word file is the file's number."
              checked={sweepsFiles}
              onChange={({ target }) => change({ sweepsFiles: target.checked })}
            />
          </div>
        </div>
      )}
    </>
  );
}
