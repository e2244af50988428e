import type { ReactNode } from "react";
import { FileDrop } from "@/components/files/file-drop";
import { FileSet } from "@/components/files/file-set";
import { type Bound, CheckField, SelectField, TextField } from "@/components/kit/field";
import { outcomeOf } from "@/components/kit/outcome";
import { readField, USUAL_PARTS, valueOfField } from "@/lib/formats";
import type { ApplicationField } from "@/lib/model";

interface Props {
  field: ApplicationField;
  values: Record<string, string>;
  onChange: (part: Record<string, string>) => void;
  /** For a field that takes files. */
  set: FileSet | undefined;
}

/** One field of an application, as its user sees it. */
export function FieldInput({ field, values, onChange, set }: Props): ReactNode {
  const { name, type, label, hint, options = [], required } = field;
  const bound = (key: string, initial: string): Bound => ({
    value: Object.hasOwn(values, key) ? (values[key] ?? initial) : initial,
    onChange: ({ target }) => onChange({ [key]: target.value }),
  });
  const value = valueOfField(field, values);
  if (set)
    return (
      <>
        <FileDrop
          label={label}
          hint={hint ?? (type === "each" ? "There is a job for each of these." : undefined)}
          set={set}
          single={type === "file" || type === "parts"}
        />
        {type === "parts" && (
          <div className="grid grid-cols-2 gap-4 sm:grid-cols-3">
            <TextField
              label="Parts"
              hint="Each is a job."
              inputMode="numeric"
              {...bound(`${name}.parts`, USUAL_PARTS)}
            />
            <TextField
              label="Heading lines"
              hint="Every part gets them."
              inputMode="numeric"
              {...bound(`${name}.headings`, "1")}
            />
            <TextField
              label="Heading lines in results"
              hint="They are kept once."
              inputMode="numeric"
              {...bound(`${name}.resultHeadings`, "1")}
            />
          </div>
        )}
      </>
    );
  if (type === "switch")
    return (
      <CheckField
        label={label}
        hint={hint}
        checked={value === "true"}
        onChange={({ target }) => onChange({ [name]: String(target.checked) })}
      />
    );
  if (type === "choice")
    return (
      <SelectField label={label} hint={hint} {...bound(name, value)}>
        {(!required || !value) && <option value="">{required ? "Choose one" : "None"}</option>}
        {options.map((option) => (
          <option key={option} value={option}>
            {option}
          </option>
        ))}
      </SelectField>
    );
  const fault = value.trim() === "" ? undefined : outcomeOf(() => readField(field, value, [])).obstacle;
  return (
    <TextField
      label={label}
      aria-required={required}
      aria-invalid={fault !== undefined}
      spellCheck={false}
      {...bound(name, value)}
      placeholder={type === "range" ? "1, 2, 5 or 0 to 1 step 0.1" : undefined}
      hint={fault ? <span className="text-bad">{fault.replace(`${label}: `, "")}</span> : (hint ?? boundsOf(field))}
    />
  );
}

function boundsOf({ least, most }: ApplicationField): string | undefined {
  if (least === undefined) return most === undefined ? undefined : `At most ${most}.`;
  return most === undefined ? `At least ${least}.` : `From ${least} to ${most}.`;
}
