import { type ReactNode, useEffect, useRef } from "react";
import { Card } from "@/components/kit/layout";
import { JOB_LOOKS, StateLabel } from "@/components/kit/state";
import { useApi } from "@/lib/client/hooks";
import { formatBytes } from "@/lib/model";
import type { Job } from "@/lib/protocol";
import { STREAM_NAMES } from "./file-browser";

const SHOWN_BYTES = 64 * 1024;
const NEAR_THE_END_PIXELS = 40;

interface Props {
  job: Job;
  stream: keyof typeof STREAM_NAMES;
  /** An earlier one than the latest. */
  attempt?: number;
}

/** The end of what a job has printed. While it runs this follows it, unless the reader has scrolled back. */
export function Stream({ job, stream, attempt }: Props): ReactNode {
  const isLive = job.state === "active" && attempt === undefined;
  const { data } = useApi(
    "readStream",
    { job: job.id, stream, from: -SHOWN_BYTES, attempt },
    { revision: job.changedAt },
  );
  const box = useRef<HTMLPreElement>(null);
  const follows = useRef(true);
  const text = new TextDecoder().decode(
    Uint8Array.from(atob(data?.content ?? ""), (character) => character.charCodeAt(0)),
  );
  useEffect(() => {
    if (follows.current) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [text]);
  if (text === "" && !(isLive && stream === "stdout")) return null;
  const aside = isLive ? (
    <StateLabel look={{ ...JOB_LOOKS.active, label: "Live" }} />
  ) : (
    (data?.from ?? 0) > 0 && `The last ${formatBytes(SHOWN_BYTES)}`
  );
  return (
    <Card title={STREAM_NAMES[stream]} aside={aside} flush>
      <pre
        ref={box}
        tabIndex={0}
        className="max-h-80 overflow-auto p-4 font-mono text-xs whitespace-pre-wrap -outline-offset-2 wrap-anywhere"
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
          (follows.current = scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PIXELS)
        }
      >
        {text || <span className="text-muted">Nothing yet.</span>}
      </pre>
    </Card>
  );
}
