import type { ReactNode } from "react";
import { SelectField, TextField } from "@/components/kit/field";
import { Chip } from "@/components/kit/filters";
import { runnerFor } from "@/lib/formats";
import type { Runner } from "@/lib/model";

const RUNNER_LABELS: Record<Runner, string> = {
  python: "Python",
  r: "R",
  bash: "Bash",
  node: "Node.js",
  octave: "GNU Octave",
  upload: "Nothing: it runs by itself",
  installed: "It is installed on the machines",
};

interface Props {
  runner: string;
  program: string;
  /** What can be chosen, unless the program is installed. */
  programs: string[];
  onChange: (part: { runner?: Runner; program?: string }) => void;
}

export function ProgramFields({ runner, program, programs, onChange }: Props): ReactNode {
  const choices = program && !programs.includes(program) ? [program, ...programs] : programs;
  const choose = (chosen: string): void =>
    onChange({ program: chosen, ...(!chosen.startsWith("{") && { runner: runnerFor(chosen) }) });
  const chooseRunner = (chosen: Runner): void =>
    onChange({ runner: chosen, ...((chosen === "installed") !== (runner === "installed") && { program: "" }) });
  return (
    <div className="grid gap-4 sm:grid-cols-2">
      {runner === "installed" ? (
        <TextField
          label="Program"
          placeholder="blastn"
          spellCheck={false}
          autoCapitalize="none"
          value={program}
          onChange={({ target }) => onChange({ program: target.value })}
        />
      ) : (
        <SelectField label="Program" value={program} onChange={({ target }) => choose(target.value)}>
          {!program && <option value="">{choices.length > 0 ? "Choose one" : "Add its file above"}</option>}
          {choices.map((path) => (
            <option key={path} value={path}>
              {path}
            </option>
          ))}
        </SelectField>
      )}
      <SelectField label="Run it with" value={runner} onChange={({ target }) => chooseRunner(target.value as Runner)}>
        {Object.entries(RUNNER_LABELS).map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </SelectField>
    </div>
  );
}

export function ArgumentsField({
  value,
  names,
  onChange,
}: {
  value: string;
  names: string[];
  onChange: (value: string) => void;
}): ReactNode {
  return (
    <div className="space-y-2">
      <TextField
        label="Arguments"
        spellCheck={false}
        autoCapitalize="none"
        value={value}
        onChange={({ target }) => onChange(target.value)}
        hint="A name in braces is filled in for each job. {number} counts the jobs from 1, and {index} from 0."
      />
      <div role="group" aria-label="Add to the arguments" className="flex flex-wrap gap-1.5 font-mono text-xs">
        {[...new Set([...names.slice(0, 30), "number", "index"])].map((name) => (
          <Chip key={name} onClick={() => onChange(`${value} {${name}}`.trimStart())}>{`{${name}}`}</Chip>
        ))}
      </div>
    </div>
  );
}
