import { Check, CircleAlert, Clock, LoaderCircle, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/kit/button";
import { Meter } from "@/components/kit/layout";
import { countOf, formatBytes, formatCount, LIMITS } from "@/lib/model";
import { FileActions, LARGEST_EDITED_BYTES } from "./file-actions";
import { type DraftFile, FileSet, useFileSet } from "./file-set";

const MOST_LISTED = 100;
const MOST_UNSEARCHED = 15;

export function FileRows({ set }: { set: FileSet }): ReactNode {
  const { files } = useFileSet(set);
  const [wanted, setWanted] = useState("");
  if (files.length === 0) return null;
  const total = (key: "sizeBytes" | "sentBytes"): number => files.reduce((sum, file) => sum + file[key], 0);
  const isSending = files.some(({ entry, fault, upload }) => upload && !entry && !fault);
  const isWaiting = files.some(({ entry, upload, fault }) => !entry && !upload && !fault);
  const failed = files.flatMap(({ path, fault }) => (fault ? path : []));
  const found = files.filter(({ path }) => path.toLowerCase().includes(wanted.trim().toLowerCase()));
  const listed = [...found.filter(({ fault }) => fault), ...found.filter(({ fault }) => !fault)].slice(0, MOST_LISTED);
  return (
    <div className="rounded-md border border-line">
      {(files.length > MOST_UNSEARCHED || wanted) && (
        <input
          type="search"
          aria-label="Find a file"
          placeholder="Find a file"
          className="h-8 w-full rounded-t-md border-b border-line bg-transparent px-3"
          value={wanted}
          onChange={({ target }) => setWanted(target.value)}
        />
      )}
      <ul className="max-h-44 overflow-y-auto py-0.5">
        {listed.map((file) => (
          <FileRow key={file.path} set={set} file={file} />
        ))}
        {found.length > MOST_LISTED && (
          <li className="px-3 py-1 text-muted">And {formatCount(found.length - MOST_LISTED)} more</li>
        )}
      </ul>
      {isWaiting && (
        <p className="border-t border-line px-3 py-2 text-xs text-muted">
          One job may take at most {formatCount(LIMITS.filesPerJob)} files, so these are uploaded only when you submit.
          {files.some(({ zipped }) => zipped) &&
            " To give jobs the zip itself, remove them, turn off unpacking below, and add it again."}
        </p>
      )}
      {(files.length > 1 || isSending) && (
        <div className="flex h-9 items-center gap-3 border-t border-line pl-3 text-xs text-muted">
          <span>
            {isSending
              ? `Uploading ${formatBytes(total("sentBytes"))} of ${formatBytes(total("sizeBytes"))}`
              : `${countOf(files.length, "file")}, ${formatBytes(total("sizeBytes"))}`}
          </span>
          <div className="grow">
            {isSending && <Meter label="Upload" part={total("sentBytes")} whole={total("sizeBytes")} />}
          </div>
          {failed.length > 1 && failed.length < files.length && (
            <Button tone="quiet" onClick={() => set.discard(failed)}>
              Remove the {formatCount(failed.length)} that failed
            </Button>
          )}
          <Button tone="quiet" onClick={() => set.discard()}>
            Remove all
          </Button>
        </div>
      )}
    </div>
  );
}

function FileRow({
  file: { path, sizeBytes, sentBytes, entry, fault, isArchive, upload },
  set,
}: {
  file: DraftFile;
  set: FileSet;
}): ReactNode {
  const [Icon, state, look] = fault
    ? [CircleAlert, "Failed", "text-bad"]
    : entry
      ? [Check, "Uploaded", "text-good"]
      : upload
        ? [LoaderCircle, "Uploading", "text-muted motion-safe:animate-spin"]
        : [Clock, "Waiting", "text-muted"];
  return (
    <li className="pl-3">
      <div className="flex items-center gap-2">
        <Icon size={14} role="img" aria-label={state} className={`shrink-0 ${look}`} />
        <span className="grow truncate">{path}</span>
        <span className="text-xs whitespace-nowrap text-muted">
          {isArchive && !fault && sentBytes === sizeBytes ? "Unpacking" : formatBytes(sizeBytes)}
        </span>
        <span className="flex">
          {!isArchive && entry?.kind !== "folder" && (
            <FileActions set={set} path={path} isEditable={!fault && sizeBytes <= LARGEST_EDITED_BYTES} />
          )}
          <Button tone="quiet" icon={X} aria-label={`Remove ${path}`} onClick={() => set.discard([path])} />
        </span>
      </div>
      {fault && (
        <p role="alert" className="pr-3 pb-1 pl-5.5 text-xs text-bad wrap-anywhere">
          {fault}
        </p>
      )}
    </li>
  );
}
