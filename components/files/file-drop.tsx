import { fromEvent } from "file-selector";
import { Upload } from "lucide-react";
import { type ChangeEvent, type ComponentProps, type DragEvent, type ReactNode, useState } from "react";
import { buttonClass } from "@/components/kit/button";
import { Problem } from "@/components/kit/feedback";
import { CheckField, Field } from "@/components/kit/field";
import { Undo } from "@/components/kit/undo";
import { countOf, LIMITS, normalise, tooManyFiles } from "@/lib/model";
import { FileRows } from "./file-rows";
import { FileSet, useFileSet } from "./file-set";
import { PlacedNote } from "./placed-note";

interface Props {
  label: string;
  hint?: string;
  set: FileSet;
  /** It takes one file, and no folder. */
  single?: boolean;
  /** What the files make up, if not the job's folder. */
  whole?: string;
}

const pathOf = (file: File & { path?: string }): string =>
  normalise(`./${file.webkitRelativePath || (file.path ?? file.name)}`);

export function FileDrop({ label, hint, set, single, whole }: Props): ReactNode {
  const { files, discarded } = useFileSet(set);
  const [isOver, setOver] = useState(false);
  const [unpacks, setUnpacks] = useState(true);
  const [error, setError] = useState<Error>();
  const add = (chosen: File[]): void => {
    const isTooMany = chosen.length > (single ? 1 : LIMITS.filesPerBatch);
    setError(isTooMany ? (single ? new Error("Choose one file.") : tooManyFiles()) : undefined);
    if (isTooMany || chosen.length === 0) return;
    if (single) set.remove();
    set.add(
      chosen.map((file) => ({ path: pathOf(file), file })),
      { unpacks: unpacks && !single },
    );
  };
  const choose = ({ target }: ChangeEvent<HTMLInputElement>): void => {
    add([...(target.files ?? [])]);
    target.value = "";
  };
  const hover =
    (over: boolean) =>
    (event: DragEvent): void => {
      event.preventDefault();
      setOver(over);
    };
  const drop = (event: DragEvent): void => {
    hover(false)(event);
    fromEvent(event.nativeEvent).then((found) => add(found.filter((each) => each instanceof File)), setError);
  };
  return (
    <div className="space-y-2">
      <Field label={label} hint={hint}>
        {(ids) => (
          <div
            onDragOver={hover(true)}
            onDragLeave={hover(false)}
            onDrop={drop}
            className={`flex flex-wrap items-center justify-center gap-x-3 gap-y-2 rounded-md border border-dashed px-3 text-muted ${single || files.length > 0 ? "py-2.5" : "py-7"} ${isOver ? "border-accent bg-accent/5" : "border-edge"}`}
          >
            <span className="flex items-center gap-2 max-sm:hidden">
              <Upload size={15} aria-hidden />
              {single ? "Drop a file here" : "Drop files, a folder or a zip here"}
            </span>
            <span className="flex gap-2 text-ink">
              <Chooser text={single ? "Choose a file" : "Choose files"} {...ids} multiple={!single} onChange={choose} />
              {!single && (
                <Chooser
                  text="Choose a folder"
                  aria-label={`Choose a folder for ${label.toLowerCase()}`}
                  {...{ webkitdirectory: "" }}
                  onChange={choose}
                />
              )}
            </span>
          </div>
        )}
      </Field>
      <Problem error={error} />
      <FileRows set={set} />
      {discarded && (
        <Undo onUndo={() => set.restore()}>
          You removed {discarded.length === 1 ? discarded[0] : countOf(discarded.length, "file")}.
        </Undo>
      )}
      {!single && <PlacedNote set={set} whole={whole} />}
      {!single && (
        <div className="text-xs text-muted">
          <CheckField
            label="Unpack a zip that is added by itself"
            checked={unpacks}
            onChange={({ target }) => setUnpacks(target.checked)}
          />
        </div>
      )}
    </div>
  );
}

/** The browser's own input lies unseen over the button, so clicking and the keyboard both work. */
export function Chooser({ text, ...input }: { text: string } & ComponentProps<"input">): ReactNode {
  return (
    <span className={`relative outline-accent has-focus-visible:outline-2 ${buttonClass()}`}>
      {text}
      <input
        type="file"
        title=""
        className="absolute inset-0 size-full cursor-pointer text-[0px] opacity-0"
        {...input}
      />
    </span>
  );
}
