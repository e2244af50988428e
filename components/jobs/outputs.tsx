import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { buttonClass } from "@/components/kit/button";
import { Empty, Loaded } from "@/components/kit/feedback";
import { Card } from "@/components/kit/layout";
import { Pager, usePages } from "@/components/kit/pager";
import { api, useApi } from "@/lib/client/hooks";
import { formatBytes, layoutPath } from "@/lib/model";
import type { Output } from "@/lib/protocol";
import { FilePreview } from "./file-preview";

const STREAM_NAMES: Partial<Record<Output["role"], string>> = { stdout: "Standard output", stderr: "Standard error" };

/** The files of one job, or of a whole batch, with a preview of one of them. */
export function Outputs({
  title,
  batch,
  index,
  revision,
}: {
  title: string;
  batch: number;
  index?: number;
  revision: string;
}): ReactNode {
  const pages = usePages<number>();
  const [chosenId, setChosen] = useState<number>();
  const query = useApi("listOutputs", { batch, index, after: pages.key }, { revision });
  const outputs = query.data?.outputs.filter(({ role, sizeBytes }) => role === "file" || sizeBytes > 0) ?? [];
  const chosen = outputs.find(({ id }) => id === chosenId) ?? outputs.find(({ role }) => role === "file");
  const isOneJob = new Set(outputs.map((each) => each.index)).size === 1;
  const nameOf = (output: Output): string =>
    isOneJob ? (STREAM_NAMES[output.role] ?? output.path) : layoutPath(output);
  return (
    <Card title={title} flush>
      <Loaded query={query}>
        {({ next }) =>
          outputs.length === 0 ? (
            <Empty title="Nothing was printed, and no file was written." />
          ) : (
            <>
              <div className={chosen && "grid md:grid-cols-[20rem_minmax(0,1fr)]"}>
                <ul className="max-h-112 overflow-y-auto p-1.5">
                  {outputs.map((output) => (
                    <li
                      key={output.id}
                      className={`flex items-center gap-1 rounded-md ${output === chosen ? "bg-sunken" : ""}`}
                    >
                      <button
                        type="button"
                        aria-pressed={output === chosen}
                        onClick={() => setChosen(output.id)}
                        className="h-8 min-w-0 grow cursor-pointer truncate px-2.5 text-left font-medium"
                      >
                        {nameOf(output)}
                      </button>
                      <span className="text-xs whitespace-nowrap text-muted">{formatBytes(output.sizeBytes)}</span>
                      <a
                        download
                        href={api.urlOf("downloadOutput", { batch, output: output.id })}
                        aria-label={`Download ${nameOf(output)}`}
                        className={buttonClass("quiet")}
                      >
                        <Download size={15} aria-hidden />
                      </a>
                    </li>
                  ))}
                </ul>
                {chosen && (
                  <div
                    role="group"
                    aria-label={`Preview of ${nameOf(chosen)}`}
                    className="min-w-0 border-line max-md:border-t md:border-l"
                  >
                    <FilePreview key={chosen.id} output={chosen} />
                  </div>
                )}
              </div>
              <Pager pages={pages} next={next} />
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
