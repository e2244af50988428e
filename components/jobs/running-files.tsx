import { ChevronLeft, Database, File, FileQuestion, Folder, Link, type LucideIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Empty, Loaded } from "@/components/kit/feedback";
import { Card } from "@/components/kit/layout";
import { useApi } from "@/lib/client/hooks";
import { formatBytes, formatCount } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";

type Entry = Extract<ReplyOf<"readRunningFiles">, { kind: "folder" }>["entries"][number];

const SHOWN_BYTES = 64 * 1024;
const ICONS: Record<Entry["kind"], LucideIcon> = {
  file: File,
  folder: Folder,
  link: Link,
  "data set": Database,
  special: FileQuestion,
};
const ROW = "flex h-8 w-full items-center gap-2 rounded-md px-2.5 text-left";

/** What a job has in its folder now, with the end of one file. */
export function RunningFiles({ job }: { job: string }): ReactNode {
  const [folder, setFolder] = useState<string[]>([]);
  const [chosen, setChosen] = useState<string>();
  const { data, error } = useApi("readRunningFiles", { job, path: folder.join("/") });
  const pathOf = (name: string): string => [...folder, name].join("/");
  const choose = ({ kind, name }: Entry): void =>
    kind === "folder" ? setFolder([...folder, name]) : setChosen(pathOf(name));
  const listing = data?.kind === "folder" && !error ? data : undefined;
  return (
    <Card title="Files so far" aside={<span className="wrap-anywhere">{folder.join("/")}</span>} flush>
      <div className={chosen && "grid md:grid-cols-[20rem_minmax(0,1fr)]"}>
        <ul className="max-h-112 min-w-0 overflow-y-auto p-1.5">
          {folder.length > 0 && (
            <li>
              <button type="button" className={`${ROW} cursor-pointer`} onClick={() => setFolder(folder.slice(0, -1))}>
                <ChevronLeft size={15} aria-hidden /> Up one folder
              </button>
            </li>
          )}
          {listing?.entries.map((entry) => (
            <li key={entry.name}>
              <EntryRow entry={entry} isChosen={pathOf(entry.name) === chosen} onChoose={() => choose(entry)} />
            </li>
          ))}
          <li className="px-2.5 py-1.5 text-muted empty:hidden">
            {error?.message}
            {listing?.entries.length === 0 && "This folder is empty."}
            {listing?.hasMore && `Only ${formatCount(listing.entries.length)} of this folder's files are listed.`}
          </li>
        </ul>
        {chosen && (
          <div
            role="group"
            aria-label={`Preview of ${chosen}`}
            className="min-w-0 border-line max-md:border-t md:border-l"
          >
            <EndOfFile key={chosen} job={job} path={chosen} />
          </div>
        )}
      </div>
    </Card>
  );
}

function EntryRow({ entry, isChosen, onChoose }: { entry: Entry; isChosen: boolean; onChoose: () => void }): ReactNode {
  const { kind, name, sizeBytes } = entry;
  const Icon = ICONS[kind];
  const content = (
    <>
      <Icon size={15} aria-hidden className="shrink-0 text-muted" />
      <span className="min-w-0 grow truncate font-medium">{name}</span>
      <span className="text-xs whitespace-nowrap text-muted">{kind === "file" ? formatBytes(sizeBytes) : kind}</span>
    </>
  );
  if (kind !== "file" && kind !== "folder") return <div className={ROW}>{content}</div>;
  return (
    <button
      type="button"
      aria-pressed={kind === "file" ? isChosen : undefined}
      onClick={onChoose}
      className={`${ROW} cursor-pointer ${isChosen ? "bg-sunken" : ""}`}
    >
      {content}
    </button>
  );
}

function EndOfFile({ job, path }: { job: string; path: string }): ReactNode {
  const query = useApi("readRunningFiles", { job, path, from: -SHOWN_BYTES });
  return (
    <Loaded query={query}>
      {(file) => {
        if (file.kind !== "file" || file.sizeBytes === 0) return <Empty title="The file is empty." />;
        const text = new TextDecoder().decode(Uint8Array.from(atob(file.content), (byte) => byte.charCodeAt(0)));
        if (text.includes("\0")) return <Empty title="This is not text. It comes back when the job ends." />;
        return (
          <>
            {file.from > 0 && (
              <p className="border-b border-line px-4 py-2 text-xs text-muted">
                This is the last {formatBytes(SHOWN_BYTES)} of {formatBytes(file.sizeBytes)}.
              </p>
            )}
            {/* A reversed column starts at its end, and stays there as the file grows. */}
            <div tabIndex={0} className="flex max-h-104 flex-col-reverse overflow-auto -outline-offset-2">
              <pre className="p-4 font-mono text-xs whitespace-pre-wrap wrap-anywhere">{text}</pre>
            </div>
          </>
        );
      }}
    </Loaded>
  );
}
