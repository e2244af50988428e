import type { ReactNode } from "react";
import { TextField } from "@/components/kit/field";

export const mebibytesIn = (gigabytes = ""): number | null =>
  gigabytes.trim() === "" ? null : Math.round(Number(gigabytes) * 1024);

/** `without` says what holds if it is left empty. */
export function StorageField({
  label,
  without,
  limitMiB,
}: {
  label: string;
  without: string;
  limitMiB: number | null;
}): ReactNode {
  return (
    <TextField
      label={label}
      name="maxStorage"
      type="number"
      min={0}
      step="any"
      placeholder={without}
      defaultValue={limitMiB === null ? "" : Number((limitMiB / 1024).toFixed(4))}
    />
  );
}
