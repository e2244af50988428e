"use client";

import { useQuery } from "@tanstack/react-query";
import { FlaskConical } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useCallback, useMemo, useState } from "react";
import { FileDrop } from "@/components/files/file-drop";
import { FileSet, useFileSet } from "@/components/files/file-set";
import { Button } from "@/components/kit/button";
import { Loaded, Problem } from "@/components/kit/feedback";
import { SelectField, TextField } from "@/components/kit/field";
import { Card, PageHeader } from "@/components/kit/layout";
import { type Outcome, outcomeOf, useWorked } from "@/components/kit/outcome";
import { useUrlState } from "@/components/kit/url-state";
import { useSubmissionKey } from "@/components/submit/submission-key";
import { api, useChange } from "@/lib/client/hooks";
import { type CheckedRun, checkRun, isMatlabCode, surveyCode, textsOfNeeds, USUAL_NEEDS } from "@/lib/formats";
import { countOf, type MatlabSettings, someOf } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { CallsPreview } from "./calls-preview";
import { draftOfRun, type DroppedCode, readCode, settingsOf, standaloneProgramsIn, type WizardDraft } from "./draft";
import { RuntimeStep } from "./runtime-step";
import { SweepStep } from "./sweep-step";
import { type Run, TrialOutcome } from "./trial-step";

export function WizardPage(): ReactNode {
  const run = Number(useUrlState("copy"));
  const query = useQuery({
    queryKey: ["copyRun", run],
    queryFn: () => api.call("copyMatlabRun", { run }),
    enabled: run > 0,
    staleTime: "static",
  });
  return run > 0 ? <Loaded query={query}>{(copy) => <Wizard copy={copy} />}</Loaded> : <Wizard />;
}

const NO_CODE: DroppedCode = { sources: new Map(), release: undefined };

function Wizard({ copy }: { copy?: ReplyOf<"copyMatlabRun"> }): ReactNode {
  const router = useRouter();
  const [set] = useState(() => new FileSet(copy?.files));
  const [draft, setDraft] = useState(() => draftOfRun(copy?.settings));
  const change = (part: Partial<WizardDraft>): void => setDraft((before) => ({ ...before, ...part }));
  const { paths } = useFileSet(set);
  const read = useCallback(() => readCode(set), [set]);
  const { sources, release } = useWorked(read, paths)?.value ?? NO_CODE;
  const chosen = draft.entry !== undefined && paths.includes(draft.entry) ? draft.entry : undefined;
  const survey = useMemo(() => surveyCode(sources, chosen), [sources, chosen]);
  const choices = [...survey.entries.map(({ path }) => path), ...standaloneProgramsIn(paths)];
  const entry = chosen ?? choices[0];
  const checked = useMemo((): Outcome<CheckedRun & { settings: MatlabSettings }> => {
    if (entry === undefined) return { obstacle: "Start by adding your code." };
    return outcomeOf(() => {
      const settings = settingsOf(draft, { entry, file: survey.entry, paths, release });
      return { ...checkRun(settings, sources, paths), settings };
    });
  }, [draft, entry, survey, sources, paths, release]);
  const keyFor = useSubmissionKey();
  const start = async (isTrial: boolean): Promise<number> => {
    if (!checked.value) throw new Error(checked.obstacle);
    const request = { settings: { ...checked.value.settings, isTrial }, files: await set.entries() };
    return (await api.call("startMatlabRun", { ...request, key: isTrial ? undefined : keyFor(request) })).run;
  };
  const trial = useChange(() => start(true));
  const submit = useChange(
    () => start(false),
    (run) => router.push(`/matlab/${run}`),
  );
  const takeFindings = ({ memoryMiB, pack }: NonNullable<Run["trial"]>): void =>
    setDraft((before) => ({
      ...before,
      needs: { ...before.needs, memory: textsOfNeeds({ ...USUAL_NEEDS, memoryMiB }).memory },
      pack: String(pack),
    }));
  const collators = survey.entries.filter(
    ({ path, kind, inputs }) =>
      path !== entry && kind === "function" && inputs.length > 0 && !survey.calls.includes(path),
  );
  return (
    <>
      <PageHeader
        title="MATLAB"
        detail="Call one function many times, each with its own random numbers, and get one table back."
      />
      <div className="grid items-start gap-4 xl:grid-cols-[minmax(0,1fr)_25rem]">
        <div className="min-w-0 space-y-4">
          <Card title="1. Code">
            <FileDrop
              label="Files"
              set={set}
              hint="Your .m files and their data, or a compiled standalone program with its readme.txt."
            />
            {entry !== undefined && (
              <SelectField
                label="Run"
                value={entry}
                hint={summaryOf(survey)}
                onChange={({ target }) => change({ entry: target.value })}
              >
                {choices.map((path) => (
                  <option key={path} value={path}>
                    {path}
                  </option>
                ))}
              </SelectField>
            )}
          </Card>
          {entry !== undefined && (
            <>
              <SweepStep draft={draft} change={change} file={survey.entry} paths={paths} />
              <RuntimeStep
                draft={draft}
                change={change}
                standalone={isMatlabCode(entry) ? undefined : { release: draft.release ?? release }}
              />
              <Card
                title="4. Trial"
                aside={
                  <Button
                    icon={FlaskConical}
                    disabled={!checked.value || trial.isPending}
                    onClick={() => trial.mutate(undefined)}
                  >
                    Try the first call
                  </Button>
                }
              >
                {trial.data === undefined ? (
                  <p className="text-muted">
                    One call shows whether the code runs here, and sets the memory and the packing.
                  </p>
                ) : (
                  <TrialOutcome key={trial.data} id={trial.data} onFound={takeFindings} />
                )}
                <Problem error={trial.error} />
                <div className="grid gap-4 sm:grid-cols-2">
                  <TextField
                    label="Calls for each job"
                    placeholder="Automatic"
                    hint="Packing changes no result."
                    inputMode="numeric"
                    value={draft.pack}
                    onChange={({ target }) => change({ pack: target.value })}
                  />
                  <SelectField
                    label="Collate with"
                    hint="A function that is given all the results at the end."
                    value={draft.collate}
                    onChange={({ target }) => change({ collate: target.value })}
                  >
                    <option value="">Nothing</option>
                    {collators.map(({ path }) => (
                      <option key={path} value={path}>
                        {path}
                      </option>
                    ))}
                  </SelectField>
                </div>
              </Card>
            </>
          )}
        </div>
        <div className="min-w-0 xl:sticky xl:top-4">
          <Card title="Check and run">
            {checked.value ? (
              <CallsPreview entry={entry ?? ""} run={checked.value} />
            ) : (
              <p role="status" className="rounded-md bg-sunken px-3 py-2.5 wrap-anywhere">
                {checked.obstacle}
              </p>
            )}
            <TextField
              label="Name"
              maxLength={150}
              placeholder={entry}
              value={draft.name}
              onChange={({ target }) => change({ name: target.value })}
            />
            <Problem error={submit.error} />
            <div className="grid">
              <Button
                tone="primary"
                disabled={!checked.value || submit.isPending || submit.isSuccess}
                onClick={() => submit.mutate(undefined)}
              >
                Run {checked.value && countOf(checked.value.calls.count, "call")}
              </Button>
            </div>
          </Card>
        </div>
      </div>
    </>
  );
}

function summaryOf({ entry, calls }: ReturnType<typeof surveyCode>): string {
  if (!entry) return "A standalone program.";
  const kind =
    entry.kind === "script"
      ? "A script, whose variables are its results."
      : `A function of ${entry.inputs.join(", ") || "nothing"} that gives ${entry.outputs.join(", ") || "nothing"}.`;
  return calls.length > 0 ? `${kind} It calls ${someOf(calls)}.` : kind;
}
