import { Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/kit/button";
import { Notice } from "@/components/kit/feedback";
import { CheckField, TextField } from "@/components/kit/field";
import { FormDialog } from "@/components/kit/form-dialog";
import { Card, Facts } from "@/components/kit/layout";
import { mebibytesIn, StorageField } from "@/components/users/storage-field";
import { capIn } from "@/components/users/user-actions";
import { useApi } from "@/lib/client/hooks";
import { countOf, formatBytes, type PoolRules } from "@/lib/model";
import { saveRules } from "./save-rules";

const DAYS = { type: "number", min: 0.001, step: "any", placeholder: "For ever" };

const RETENTION = {
  historyDays: {
    kind: "history",
    label: "Days to keep a finished batch",
    hint: "Its results, its inputs and its history are then deleted. The usage reports still count it.",
    nothingGoes: "No batch is old enough to be deleted yet.",
    agreement: "Delete the batches that are older than this",
  },
  uploadDays: {
    kind: "uploads",
    label: "Days to keep an unused upload",
    hint: "Drafts of forms are kept for as long.",
    nothingGoes: "No upload or draft is old enough to be deleted yet.",
    agreement: "Delete the unused uploads and drafts that are older than this",
  },
} as const;

type Rule = keyof typeof RETENTION;

const keptFor = (days: number | null): string => (days === null ? "For ever" : countOf(days, "day"));

export function StorageRules({ rules }: { rules: PoolRules }): ReactNode {
  const { historyDays, uploadDays, maxStorageMiB } = rules;
  const save = (values: Partial<Record<string, string>>, opened: PoolRules): Promise<unknown> =>
    saveRules(opened, {
      historyDays: capIn(values.historyDays),
      uploadDays: capIn(values.uploadDays),
      maxStorageMiB: mebibytesIn(values.maxStorage),
    });
  const dialog = (
    <FormDialog
      trigger={<Button icon={Pencil}>Set limits</Button>}
      title="Storage"
      description="What is older than this is deleted for good, within the hour."
      action="Save"
      basis={rules}
      onValues={save}
    >
      <DaysField rule="historyDays" saved={historyDays} />
      <DaysField rule="uploadDays" saved={uploadDays} />
      <StorageField label="Most storage for each user, in GB" without="No limit" limitMiB={maxStorageMiB} />
    </FormDialog>
  );
  return (
    <Card title="Storage" aside={dialog}>
      <Facts
        facts={{
          "Finished batches are kept": keptFor(historyDays),
          "Unused uploads are kept": keptFor(uploadDays),
          "Most for each user": maxStorageMiB === null ? "No limit" : formatBytes(maxStorageMiB * 1024 ** 2),
        }}
      />
    </Card>
  );
}

/** Keeping less deletes people's files, so the admin is told how many, and must agree. */
function DaysField({ rule, saved }: { rule: Rule; saved: number | null }): ReactNode {
  const [typed, setTyped] = useState(String(saved ?? ""));
  const days = Number(typed);
  return (
    <>
      <TextField
        {...DAYS}
        label={RETENTION[rule].label}
        name={rule}
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
        hint={RETENTION[rule].hint}
      />
      {days > 0 && days < (saved ?? Infinity) && <Agreement key={days} rule={rule} days={days} />}
    </>
  );
}

function Agreement({ rule, days }: { rule: Rule; days: number }): ReactNode {
  const { kind, nothingGoes, agreement } = RETENTION[rule];
  const { data } = useApi("getDependents", { kind, name: String(days) });
  // Until the answer has come, the box is there, so that a quick Enter deletes nothing.
  if (data?.effects.length === 0) return <p className="text-muted">{nothingGoes}</p>;
  return (
    <>
      {data && <Notice>{data.effects.join("\n")}</Notice>}
      <CheckField label={agreement} required />
    </>
  );
}
