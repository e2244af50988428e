import { SlidersHorizontal } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/kit/button";
import { TextField } from "@/components/kit/field";
import { FormDialog } from "@/components/kit/form-dialog";
import { api } from "@/lib/client/hooks";
import { needsIn, type NeedsTexts, textsOfNeeds, USUAL_NEEDS } from "@/lib/formats";
import { invalid, type Needs } from "@/lib/model";
import type { Steered } from "./steering";

const ATTRIBUTES: Partial<Record<keyof NeedsTexts, (needs: Needs) => [string, number]>> = {
  cpus: ({ cpus }) => ["RequestCpus", cpus],
  memory: ({ memoryMiB }) => ["RequestMemory", memoryMiB],
  disk: ({ diskMiB }) => ["RequestDisk", diskMiB * 1_024],
  gpus: ({ gpus }) => ["RequestGPUs", gpus],
  time: ({ minutes }) => ["AllowedExecuteDuration", Math.ceil((minutes ?? 0) * 60)],
};

function attributesIn({ priority = "", ...typed }: Partial<Record<string, string>>): Record<string, string> {
  const filled = Object.fromEntries(Object.entries(typed).filter(([, text]) => text?.trim()));
  const needs = needsIn({ ...textsOfNeeds(USUAL_NEEDS), ...filled });
  const pairs = Object.entries(ATTRIBUTES).flatMap(([key, read]) => (key in filled ? [read(needs)] : []));
  if (priority !== "") pairs.push(["JobPrio", Number(priority)]);
  if (pairs.length === 0) throw invalid("Fill in what you want to change.");
  return {
    // A walltime from a submit file would otherwise still stop the job first.
    ...("time" in filled && { AllowedJobDuration: "undefined" }),
    ...Object.fromEntries(pairs.map(([name, value]) => [name, String(value)])),
  };
}

export function EditNeeds({
  targets,
  noun,
  onDone,
}: {
  targets: Steered[];
  noun: string;
  onDone?: () => void;
}): ReactNode {
  const save = async (values: Partial<Record<string, string>>): Promise<void> => {
    const attributes = attributesIn(values);
    for (const { batch, indices } of targets) await api.call("editBatch", { batch, indices, attributes });
    onDone?.();
  };
  return (
    <FormDialog
      trigger={<Button icon={SlidersHorizontal}>Edit</Button>}
      title={`Edit ${noun}`}
      action="Apply"
      onValues={save}
      description="What you leave empty stays as it is. A job that is running gets the change at its next attempt."
    >
      <div className="grid grid-cols-3 gap-4">
        <TextField label="Cores" name="cpus" inputMode="numeric" />
        <TextField label="Memory" name="memory" />
        <TextField label="Disk" name="disk" />
        <TextField label="GPUs" name="gpus" inputMode="numeric" />
        <TextField label="Time limit" name="time" />
      </div>
      <TextField
        label="Priority"
        name="priority"
        type="number"
        min={-1e9}
        max={1e9}
        hint="Among your own jobs, a higher one goes first. The usual one is 0."
      />
    </FormDialog>
  );
}
