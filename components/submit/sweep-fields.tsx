import { useMutation } from "@tanstack/react-query";
import { Plus, X } from "lucide-react";
import type { ChangeEvent, ReactNode } from "react";
import { Chooser } from "@/components/files/file-drop";
import { Button } from "@/components/kit/button";
import { Problem } from "@/components/kit/feedback";
import { binding, SelectField, TextArea, TextField } from "@/components/kit/field";
import { Segmented } from "@/components/kit/segmented";
import { Table } from "@/components/kit/table";
import { useRemoval } from "@/components/kit/undo";
import { type BatchForm, parametersIn, type Sweep, textOfTableFile, type Variation } from "@/lib/formats";
import { countOf } from "@/lib/model";

interface Props {
  form: BatchForm;
  onChange: (part: Partial<BatchForm>) => void;
  variation: Variation | undefined;
}

const SWEEP_LABELS: Record<Sweep, string> = {
  count: "A count",
  files: "One per file",
  grid: "A grid",
  table: "A table",
};

export function SweepFields({ form, onChange, variation }: Props): ReactNode {
  const bound = binding(form, onChange);
  const repeats = <TextField label="Repeats" hint="Jobs for each." inputMode="numeric" {...bound("repeats")} />;
  return (
    <>
      <Segmented
        label="How jobs differ"
        choices={SWEEP_LABELS}
        value={form.sweep as Sweep}
        onChange={(sweep) => onChange({ sweep })}
      />
      {form.sweep === "grid" && <GridFields grid={form.grid} onChange={(grid) => onChange({ grid })} />}
      {form.sweep === "table" && <TableFields form={form} onChange={onChange} variation={variation} />}
      <div className="grid grid-cols-2 gap-4 sm:grid-cols-3">
        {form.sweep === "files" && (
          <div className="sm:col-span-2">
            <TextField
              label="One job for each"
              hint="Each job gets one file that matches, and all the files that do not match."
              spellCheck={false}
              {...bound("pattern")}
            />
          </div>
        )}
        {form.sweep === "count" ? (
          <TextField label="Number of jobs" inputMode="numeric" {...bound("count")} />
        ) : (
          repeats
        )}
        {form.sweep === "table" && (
          <SelectField label="Decimal mark" {...bound("numbers")}>
            <option value="auto">Work it out</option>
            <option value="point">Point: 1.5</option>
            <option value="comma">Comma: 1,5</option>
            <option value="typed">Leave cells as typed</option>
          </SelectField>
        )}
      </div>
    </>
  );
}

function GridFields({ grid, onChange }: { grid: string; onChange: (grid: string) => void }): ReactNode {
  const parameters = parametersIn(grid);
  const save = (all: typeof parameters): void =>
    onChange(all.map(({ name, values }) => `${name.replaceAll("=", "")}=${values}`).join("\n"));
  const { remove, undo } = useRemoval(parameters, save);
  return (
    <div className="space-y-3">
      {parameters.map((parameter, position) => {
        const bound = binding(parameter, (part) => save(parameters.with(position, { ...parameter, ...part })));
        return (
          <div key={position} className="grid grid-cols-[1fr_2fr_auto] items-end gap-3">
            <TextField
              label={`Parameter ${position + 1}`}
              placeholder="dose"
              spellCheck={false}
              autoCapitalize="none"
              {...bound("name")}
            />
            <TextField
              label={`Values of ${parameter.name.trim() || `parameter ${position + 1}`}`}
              placeholder="1, 2, 5 or 0 to 1 step 0.1"
              spellCheck={false}
              {...bound("values")}
            />
            <Button
              tone="quiet"
              icon={X}
              aria-label={`Remove parameter ${position + 1}`}
              disabled={parameters.length === 1}
              onClick={() => remove(position, parameter.name.trim() || `parameter ${position + 1}`)}
            />
          </div>
        );
      })}
      {undo}
      <Button icon={Plus} onClick={() => save([...parameters, { name: "", values: "" }])}>
        Add a parameter
      </Button>
    </div>
  );
}

const ROWS_SHOWN = 4;

function TableFields({ form, onChange, variation }: Props): ReactNode {
  const load = useMutation({
    mutationFn: (file: File) => textOfTableFile(file, file.name),
    onSuccess: (table) => onChange({ table }),
  });
  const choose = ({ target }: ChangeEvent<HTMLInputElement>): void => {
    if (target.files?.[0]) load.mutate(target.files[0]);
    target.value = "";
  };
  return (
    <>
      <TextArea
        label="Table"
        wrap="off"
        rows={5}
        placeholder={"sample,dose\nliver,0.5\nkidney,1.5"}
        hint="Paste from a spreadsheet: a row of headings, then a row for each job. A column of file names gives each job its file."
        {...binding(form, onChange)("table")}
      />
      <Chooser text="Load a CSV or xlsx file" aria-label="Load a CSV or xlsx file" onChange={choose} />
      <Problem error={load.error} />
      {variation && (
        <div className="rounded-md border border-line">
          <Table
            label="The table as it was read"
            rows={[...variation.rows.slice(0, ROWS_SHOWN).entries()]}
            keyOf={([number]) => number}
            columns={variation.columns.map((heading, column) => ({
              heading,
              cell: ([, row]: [number, string[]]) => row[column],
            }))}
          />
          {variation.rows.length > ROWS_SHOWN && (
            <p className="border-t border-line px-4 py-2 text-xs text-muted">
              And {countOf(variation.rows.length - ROWS_SHOWN, "more row")}
            </p>
          )}
        </div>
      )}
    </>
  );
}
