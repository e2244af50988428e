"use client";

import { useMutation } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { type ChangeEvent, type ReactNode, useState } from "react";
import { Button } from "../kit/button";
import { Problem } from "../kit/feedback";
import { Form, SelectField, TextField } from "../kit/field";
import { Card, PageHeader } from "../kit/layout";
import { BLANK_DRAFT, type Draft, interpreterFor, INTERPRETERS } from "./draft";
import { FileDrop } from "./file-drop";
import { Preview } from "./preview";
import { send } from "./send";

type TextKey = Exclude<keyof Draft, "program" | "inputs">;

export function SubmitForm(): ReactNode {
  const router = useRouter();
  const [draft, setDraft] = useState(BLANK_DRAFT);
  const [uploaded, setUploaded] = useState(0);
  const submit = useMutation({
    mutationFn: () => send(draft, setUploaded),
    onSuccess: ({ batch }) => router.push(`/batches/${batch}`),
  });
  const change = (part: Partial<Draft>): void => setDraft((before) => ({ ...before, ...part }));
  const bound = (key: TextKey) => ({
    value: draft[key],
    onChange: ({ target }: ChangeEvent<{ value: string }>) => change({ [key]: target.value }),
  });
  return (
    <>
      <PageHeader
        title="New batch"
        detail="Run one program many times. Whatever each job prints or writes comes back to you."
      />
      <Form className="grid items-start gap-4 lg:grid-cols-[3fr_2fr]" onValues={() => submit.mutate()}>
        <div className="min-w-0 space-y-4">
          <Card title="What to run">
            <FileDrop
              label="Program"
              hint="A script, or a compiled program."
              files={draft.program ? [draft.program] : []}
              onChange={([program]) => change({ program, interpreter: interpreterFor(program) })}
            />
            <SelectField label="Run it with" {...bound("interpreter")}>
              {INTERPRETERS.map(({ command, label }) => (
                <option key={command} value={command}>
                  {label}
                </option>
              ))}
            </SelectField>
            <FileDrop
              label="Input files"
              hint="Every job finds these in its folder."
              multiple
              files={draft.inputs}
              onChange={(inputs) => change({ inputs })}
            />
          </Card>
          <Card title="How the jobs differ">
            <div className="grid gap-4 sm:grid-cols-[9rem_1fr]">
              <TextField label="Number of jobs" type="number" min={1} required {...bound("jobs")} />
              <TextField
                label="Arguments"
                placeholder="--seed $(Process)"
                hint="$(Process) becomes the job's number, counted from 0."
                spellCheck={false}
                autoCapitalize="none"
                {...bound("arguments")}
              />
            </div>
          </Card>
          <Card title="What each job needs">
            <div className="grid grid-cols-2 gap-4 sm:grid-cols-[9rem_9rem]">
              <TextField label="Cores" type="number" min={1} required {...bound("cpus")} />
              <TextField label="Memory" required {...bound("memory")} />
            </div>
          </Card>
        </div>
        <div className="min-w-0 lg:sticky lg:top-4">
          <Card title="Check and submit">
            <Preview draft={draft} />
            <TextField label="Batch name" placeholder={draft.program?.name} maxLength={200} {...bound("name")} />
            <Problem error={submit.error} />
            <Button type="submit" tone="primary" disabled={submit.isPending || submit.isSuccess}>
              {submit.isPending ? `Uploading: ${uploaded} of ${draft.inputs.length + 1} files` : "Submit"}
            </Button>
          </Card>
        </div>
      </Form>
    </>
  );
}
