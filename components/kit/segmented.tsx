import { type ReactNode, useId } from "react";

interface Props<Value> {
  label: string;
  /** What each value is called. */
  choices: Partial<Record<Value & string, string>>;
  value: Value;
  onChange: (value: Value) => void;
}

/** Radio buttons in a row. */
export function Segmented<Value extends string>({ label, choices, value, onChange }: Props<Value>): ReactNode {
  const name = useId();
  return (
    <div
      role="radiogroup"
      aria-label={label}
      className="inline-flex max-w-full flex-wrap gap-0.5 rounded-md bg-sunken p-0.5"
    >
      {(Object.keys(choices) as Value[]).map((choice) => (
        <label
          key={choice}
          className="relative flex h-7 items-center rounded px-2.5 font-medium whitespace-nowrap text-muted outline-accent hover:text-ink has-checked:bg-surface has-checked:text-ink has-checked:shadow-xs has-focus-visible:outline-2"
        >
          <input
            type="radio"
            name={name}
            checked={choice === value}
            onChange={() => onChange(choice)}
            className="absolute inset-0 size-full cursor-pointer opacity-0"
          />
          {choices[choice]}
        </label>
      ))}
    </div>
  );
}
