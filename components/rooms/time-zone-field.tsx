import { type ComponentProps, type ReactNode, useId } from "react";
import { TextField } from "@/components/kit/field";

export function TimeZoneField(field: Omit<ComponentProps<typeof TextField>, "label">): ReactNode {
  const list = useId();
  return (
    <>
      <TextField label="Time zone" list={list} autoComplete="off" spellCheck={false} {...field} />
      <datalist id={list}>
        {Intl.supportedValuesOf("timeZone").map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
    </>
  );
}
