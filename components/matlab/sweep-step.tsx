import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useMemo } from "react";
import { Chooser } from "@/components/files/file-drop";
import { Problem } from "@/components/kit/feedback";
import { CheckField, TextArea, TextField } from "@/components/kit/field";
import { Card, More } from "@/components/kit/layout";
import { Segmented } from "@/components/kit/segmented";
import { type CodeFile, numberedSetsIn, textOfTableFile } from "@/lib/formats";
import { formatCount } from "@/lib/model";
import { hasFixedInputs, inputsOfDraft, repeatsOf, type WizardDraft } from "./draft";

interface Props {
  draft: WizardDraft;
  change: (part: Partial<WizardDraft>) => void;
  file: CodeFile | undefined;
  paths: string[];
}

export function SweepStep({ draft, change, file, paths }: Props): ReactNode {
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
          hint={file?.kind === "script" ? "The script finds these as variables." : "Their names, in order."}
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
            One value or several: 2, 0:0.1:1, linspace(0, 1, 5), [1 2 5] or {"{'low', 'high'}"}. Every combination is
            run. The word index is the call's number, from 1.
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
          hint="Each call gets its own stream of it."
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

function NumberedFiles({ draft: { indexedFiles, firstIndex }, change, paths }: Omit<Props, "file">): ReactNode {
  const sets = useMemo(() => [...numberedSetsIn(paths)].slice(0, 5), [paths]);
  const toggle = (name: string, numbers: number[]): void =>
    change(
      indexedFiles.includes(name)
        ? { indexedFiles: indexedFiles.filter((each) => each !== name) }
        : { indexedFiles: [...indexedFiles, name], firstIndex: numbers.includes(0) ? "0" : "1" },
    );
  return (
    <>
      {sets.map(([name, numbers]) => (
        <CheckField
          key={name}
          label={`Give each call one of the ${formatCount(numbers.length)} numbered files, as ${name}`}
          checked={indexedFiles.includes(name)}
          onChange={() => toggle(name, numbers)}
        />
      ))}
      {indexedFiles.length > 0 && (
        <Segmented
          label="Their numbers"
          choices={{ 0: "Count from 0", 1: "Count from 1" }}
          value={firstIndex}
          onChange={(chosen) => change({ firstIndex: chosen })}
        />
      )}
    </>
  );
}
