import type { ReactNode } from "react";
import { binding, SelectField, TextField } from "@/components/kit/field";
import { More } from "@/components/kit/layout";
import type { NeedsTexts } from "@/lib/formats";

export function NeedsFields({
  needs,
  onChange,
}: {
  needs: NeedsTexts;
  onChange: (part: Partial<NeedsTexts>) => void;
}): ReactNode {
  const bound = binding(needs, onChange);
  return (
    <>
      <div className="grid grid-cols-2 gap-4 sm:grid-cols-3">
        <TextField label="Cores" inputMode="numeric" {...bound("cpus")} />
        <TextField label="Memory" hint="A job that outgrows it gets more." {...bound("memory")} />
        <SelectField label="System" {...bound("system")}>
          <option value="any">Any that suits</option>
          <option value="linux">Linux</option>
          <option value="windows">Windows</option>
        </SelectField>
      </div>
      <More label="Disk, GPUs, time limit and retries">
        <div className="grid grid-cols-2 gap-4 sm:grid-cols-4">
          <TextField label="Disk" {...bound("disk")} />
          <TextField label="GPUs" inputMode="numeric" {...bound("gpus")} />
          <TextField label="Time limit" placeholder="None" {...bound("time")} />
          <TextField label="Retries" inputMode="numeric" {...bound("retries")} />
        </div>
      </More>
    </>
  );
}
