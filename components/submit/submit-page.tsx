"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useCallback, useEffect, useState } from "react";
import { FileDrop } from "@/components/files/file-drop";
import { FileSet, useFileSet } from "@/components/files/file-set";
import { Card, PageHeader } from "@/components/kit/layout";
import { useWorked } from "@/components/kit/outcome";
import { Segmented } from "@/components/kit/segmented";
import { type BatchForm, isAlias } from "@/lib/formats";
import { findDescriptions } from "./descriptions";
import { FormSubmission } from "./form-submission";
import { type BatchCopy, WithCopy } from "./with-copy";
import { WrittenSubmission } from "./written-submission";

const MODES = { form: "Form", written: "Submit file" };
const NO_VARIABLES = {};

export function SubmitPage(): ReactNode {
  return (
    <WithCopy>
      {(copy) =>
        copy?.origin?.form.startsWith("application:") ? (
          <ToApplication id={copy.origin.form.replace("application:", "")} />
        ) : (
          <Submission copy={copy} />
        )
      }
    </WithCopy>
  );
}

function ToApplication({ id }: { id: string }): ReactNode {
  const router = useRouter();
  useEffect(() => router.replace(`/applications/${encodeURIComponent(id)}${location.search}`), [router, id]);
  return null;
}

function Submission({ copy }: { copy?: BatchCopy }): ReactNode {
  const isFromForm = copy?.origin?.form === "batch";
  const [set] = useState(
    () => new FileSet(isFromForm ? copy.files.filter(({ path }) => path !== copy.file && !isAlias(path)) : copy?.files),
  );
  const [typed, setTyped] = useState<Partial<BatchForm>>(isFromForm ? { ...copy.origin?.values } : {});
  const [edits, setEdits] = useState(new Map<string, string>());
  const [chosenMode, setMode] = useState<keyof typeof MODES | undefined>(copy && (isFromForm ? "form" : "written"));
  const { paths } = useFileSet(set);
  const descriptions =
    useWorked(
      useCallback(() => findDescriptions(set), [set]),
      paths,
    )?.value ?? [];
  const found = [...new Set([...(copy && paths.includes(copy.file) ? [copy.file] : []), ...descriptions])];
  const mode = chosenMode ?? (found.length > 0 ? "written" : "form");
  const filesCard = (
    <Card>
      <FileDrop
        label="Files"
        set={set}
        hint="Your program and its data. An HTCondor submit file or DAG among them is used as it is."
      />
    </Card>
  );
  return (
    <>
      <PageHeader
        title="New batch"
        detail="Run one program many times. Whatever each job prints or writes comes back to you."
      >
        <Segmented label="Describe it with" choices={MODES} value={mode} onChange={setMode} />
      </PageHeader>
      {mode === "form" ? (
        <FormSubmission
          set={set}
          typed={typed}
          onChange={(part) => setTyped((before) => ({ ...before, ...part }))}
          filesCard={filesCard}
        />
      ) : (
        <WrittenSubmission
          set={set}
          found={found}
          environment={copy?.environment ?? NO_VARIABLES}
          edits={edits}
          onEdit={(path, text) => setEdits((before) => new Map(before).set(path, text))}
          filesCard={filesCard}
        />
      )}
    </>
  );
}
