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
      <HistoryDays saved={historyDays} />
      <TextField
        {...DAYS}
        label="Days to keep an unused upload"
        name="uploadDays"
        defaultValue={uploadDays ?? ""}
        hint="Drafts of forms are kept for as long."
      />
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

/** Keeping less deletes people's results, so the admin is told how many, and must agree. */
function HistoryDays({ saved }: { saved: number | null }): ReactNode {
  const [typed, setTyped] = useState(String(saved ?? ""));
  const days = Number(typed);
  return (
    <>
      <TextField
        {...DAYS}
        label="Days to keep a finished batch"
        name="historyDays"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
        hint="Its results, its inputs and its history are then deleted. The usage reports still count it."
      />
      {days > 0 && days < (saved ?? Infinity) && <Agreement key={days} days={days} />}
    </>
  );
}

function Agreement({ days }: { days: number }): ReactNode {
  const { data } = useApi("getDependents", { kind: "history", name: String(days) });
  // Until the answer has come, the box is there, so that a quick Enter deletes nothing.
  if (data?.effects.length === 0) return <p className="text-muted">No batch is old enough to be deleted yet.</p>;
  return (
    <>
      {data && <Notice>{data.effects.join("\n")}</Notice>}
      <CheckField label="Delete the batches that are older than this" required />
    </>
  );
}
