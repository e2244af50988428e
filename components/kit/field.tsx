import { type ChangeEvent, type ComponentProps, type ReactNode, useId } from "react";

const CONTROL =
  "h-9 w-full rounded-md border border-edge bg-surface px-2.5 placeholder:text-muted read-only:not-[select]:bg-sunken";

interface Labelled {
  label: string;
  hint?: ReactNode;
}

export function Field({
  label,
  hint,
  children,
}: Labelled & { children: (ids: { id: string; "aria-describedby"?: string }) => ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className="min-w-0">
      <label htmlFor={id} className="mb-1 block font-medium">
        {label}
      </label>
      {children({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && (
        <p id={`${id}-hint`} className="mt-1 text-xs text-muted">
          {hint}
        </p>
      )}
    </div>
  );
}

export function TextField({ label, hint, ...rest }: Labelled & ComponentProps<"input">): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(ids) => <input {...ids} className={CONTROL} {...rest} />}
    </Field>
  );
}

export function FileField({
  label,
  hint,
  onFile,
  ...rest
}: Labelled & { onFile: (file: File | undefined) => void } & ComponentProps<"input">): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(ids) => (
        <input
          {...ids}
          type="file"
          onChange={({ target }) => onFile(target.files?.[0])}
          className="w-full text-muted file:mr-3 file:h-9 file:cursor-pointer file:rounded-md file:border file:border-edge file:bg-surface file:px-3 file:font-medium file:text-ink"
          {...rest}
        />
      )}
    </Field>
  );
}

export function SelectField({ label, hint, ...rest }: Labelled & ComponentProps<"select">): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(ids) => <select {...ids} className={CONTROL} {...rest} />}
    </Field>
  );
}

export function TextArea({ label, hint, ...rest }: Labelled & ComponentProps<"textarea">): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(ids) => (
        <textarea
          {...ids}
          rows={4}
          spellCheck={false}
          className="block w-full rounded-md border border-edge bg-surface px-2.5 py-2 font-mono text-xs placeholder:text-muted"
          {...rest}
        />
      )}
    </Field>
  );
}

export function CheckField({ label, hint, ...rest }: Labelled & ComponentProps<"input">): ReactNode {
  const id = useId();
  return (
    <div>
      <label className="flex w-fit cursor-pointer items-start gap-2">
        <input type="checkbox" className="h-lh w-4 shrink-0" aria-describedby={hint ? id : undefined} {...rest} />
        {label}
      </label>
      {hint && (
        <p id={id} className="mt-0.5 ml-6 text-xs text-muted">
          {hint}
        </p>
      )}
    </div>
  );
}

export interface Bound {
  value: string;
  onChange: (event: ChangeEvent<{ value: string }>) => void;
}

/** The value and the handler for each text of a draft. */
export function binding<Key extends string>(
  draft: Record<Key, string>,
  change: (part: Partial<Record<Key, string>>) => void,
): (key: Key) => Bound {
  return (key) => ({
    value: draft[key],
    onChange: ({ target }) => change({ [key]: target.value } as Partial<Record<Key, string>>),
  });
}

/** Names that are separated by commas or spaces. */
export const namesIn = (text = ""): string[] => text.split(/[\s,;]+/).filter(Boolean);

/** Hands over the fields' texts by their names. */
export function Form({
  onValues,
  ...rest
}: { onValues: (values: Partial<Record<string, string>>) => void } & ComponentProps<"form">): ReactNode {
  return (
    <form
      // Should the browser ever send it itself, a password must not end up in the address.
      method="post"
      onSubmit={(event) => {
        event.preventDefault();
        // In React, a dialog's form lies inside the form that its button is in.
        event.stopPropagation();
        onValues(Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>);
      }}
      {...rest}
    />
  );
}

/** A whole number that may be left empty. */
export function LimitField({ label, name, limit }: { label: string; name: string; limit?: number | null }): ReactNode {
  return (
    <TextField label={label} name={name} type="number" min={0} placeholder="No limit" defaultValue={limit ?? ""} />
  );
}
