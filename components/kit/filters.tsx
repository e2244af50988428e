import { X } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { setUrlState, useUrlField, useUrlState } from "./url-state";

const COMPACT = "h-8 rounded-md border border-edge bg-surface px-2.5 placeholder:text-muted";

export function Toolbar({ children }: { children: ReactNode }): ReactNode {
  return <div className="flex min-h-12 flex-wrap items-center gap-2 border-b border-line px-4 py-2">{children}</div>;
}

export function SearchFilter({ name, label }: { name: string; label: string }): ReactNode {
  const field = useUrlField(name);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      {...field}
      className={`${COMPACT} w-52 max-sm:grow`}
      onChange={({ target }) => setUrlState({ [name]: target.value.trim(), before: undefined })}
    />
  );
}

export function SelectFilter({
  name,
  label,
  all,
  choices,
}: {
  name: string;
  label: string;
  all: string;
  choices: [value: string, label: string][];
}): ReactNode {
  return (
    <select
      aria-label={label}
      value={useUrlState(name) ?? ""}
      className={`${COMPACT} max-w-48`}
      onChange={({ target }) => setUrlState({ [name]: target.value, before: undefined })}
    >
      <option value="">{all}</option>
      {choices.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Chip(props: ComponentProps<"button">): ReactNode {
  return (
    <button
      type="button"
      className="flex h-7 cursor-pointer items-center gap-2 rounded-full border border-line px-2.5 hover:border-edge aria-pressed:border-accent aria-pressed:ring-1 aria-pressed:ring-accent"
      {...props}
    />
  );
}

/** A filter that something else has set, and that a click takes away. */
export function FilterChip({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <Chip onClick={() => setUrlState({ [name]: undefined })}>
      {children}
      <X size={13} aria-label="Remove this filter" />
    </Chip>
  );
}
