import { FileIcon, Upload, X } from "lucide-react";
import type { ReactNode } from "react";
import { formatBytes, formatCount } from "@/lib/model";
import { Button } from "../kit/button";
import { Field } from "../kit/field";

const MOST_LISTED = 50;

interface Props {
  label: string;
  hint: string;
  multiple?: boolean;
  files: File[];
  onChange: (files: File[]) => void;
}

/** The browser's own file input lies unseen over the box, so dropping, clicking and the keyboard all work. */
export function FileDrop({ label, hint, multiple, files, onChange }: Props): ReactNode {
  const add = (input: HTMLInputElement): void => {
    const chosen = [...(input.files ?? [])];
    const kept = multiple ? files : [];
    if (chosen.length > 0) onChange([...new Map([...kept, ...chosen].map((file) => [file.name, file])).values()]);
    input.value = "";
  };
  return (
    <div>
      <Field label={label} hint={hint}>
        {(ids) => (
          <div className="relative flex h-14 items-center justify-center gap-2 rounded-md border border-dashed border-edge text-muted outline-accent hover:bg-sunken has-focus-visible:outline-2">
            <Upload size={15} aria-hidden />
            {multiple ? "Drop files here, or choose them" : "Drop a file here, or choose one"}
            <input
              {...ids}
              type="file"
              multiple={multiple}
              title=""
              className="absolute inset-0 size-full cursor-pointer opacity-0"
              onChange={({ target }) => add(target)}
            />
          </div>
        )}
      </Field>
      <ul className="mt-1 max-h-44 overflow-y-auto">
        {files.slice(0, MOST_LISTED).map((file) => (
          <li key={file.name} className="flex items-center gap-2">
            <FileIcon size={15} aria-hidden className="shrink-0 text-muted" />
            <span className="grow truncate">{file.name}</span>
            <span className="whitespace-nowrap text-muted">{formatBytes(file.size)}</span>
            <Button
              tone="quiet"
              icon={X}
              aria-label={`Remove ${file.name}`}
              onClick={() => onChange(files.filter((other) => other !== file))}
            />
          </li>
        ))}
        {files.length > MOST_LISTED && (
          <li className="text-muted">And {formatCount(files.length - MOST_LISTED)} more</li>
        )}
      </ul>
    </div>
  );
}
