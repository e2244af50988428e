import { type ComponentProps, type ReactNode, useId } from "react";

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

export function SelectField({ label, hint, ...rest }: Labelled & ComponentProps<"select">): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(ids) => <select {...ids} className={CONTROL} {...rest} />}
    </Field>
  );
}

/** Hands over the fields' texts by their names. */
export function Form({
  onValues,
  ...rest
}: { onValues: (values: Partial<Record<string, string>>) => void } & ComponentProps<"form">): ReactNode {
  return (
    <form
      // If it is sent before the page's script has loaded, a password must not end up in the address.
      method="post"
      onSubmit={(event) => {
        event.preventDefault();
        onValues(Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>);
      }}
      {...rest}
    />
  );
}
