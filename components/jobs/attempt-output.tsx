import type { ReactNode } from "react";
import { Empty, Loaded, Notice } from "@/components/kit/feedback";
import { Card } from "@/components/kit/layout";
import { setUrlState, useUrlState } from "@/components/kit/url-state";
import { api, useApi } from "@/lib/client/hooks";
import { formatBytes } from "@/lib/model";
import type { Attempt, KeptFile, Output, ReplyOf } from "@/lib/protocol";
import { type BrowsedFile, FileBrowser, STREAM_NAMES } from "./file-browser";
import { Outputs } from "./outputs";
import { Stream } from "./stream";
import { lookOfAttempt } from "./timeline";

type Job = ReplyOf<"getJob">;
type Evidence = ReplyOf<"listEvidence">;

/** What a job's latest attempt has printed and written, or an earlier one that the reader chooses. */
export function AttemptOutput({ job }: { job: Job }): ReactNode {
  const latest = job.attempts.at(-1);
  const wanted = Number(useUrlState("attempt"));
  const chosen = job.attempts.find(({ number }) => number === wanted) ?? latest;
  const query = useApi("listEvidence", { job: job.id, attempt: chosen?.number }, { revision: job.changedAt });
  if (!latest || !chosen) return null;
  const isLatest = chosen === latest;
  const isOwnResult = isLatest && (job.state === "active" || job.state === "succeeded");
  const choices = job.attempts.filter((each) => each === latest || query.data?.attempts.includes(each.number));
  const evidence = query.data?.attempt === chosen.number ? query.data : undefined;
  const outputs = { batch: job.batch, index: job.index, revision: job.changedAt };
  return (
    <>
      {(choices.length > 1 || !isLatest) && <AttemptChoice attempts={choices} chosen={chosen} />}
      {!isLatest && chosen.reason && <Notice>{`Attempt ${chosen.number}: ${chosen.reason}`}</Notice>}
      {(["stdout", "stderr"] as const).map((stream) => (
        <Stream
          key={`${stream} ${chosen.number} ${Boolean(evidence)}`}
          job={job}
          stream={stream}
          attempt={isLatest ? undefined : chosen.number}
        />
      ))}
      {isLatest && job.state === "succeeded" && <Outputs title="Files" {...outputs} />}
      {!isOwnResult && !query.data && <Loaded query={query}>{() => null}</Loaded>}
      {!isOwnResult && evidence && <EvidenceFiles job={job.id} evidence={evidence} />}
      {!isOwnResult && query.data && !evidence && !query.isPlaceholderData && <NoEvidence attempt={chosen} />}
      {!isOwnResult && isLatest && query.data && (
        <Outputs
          title={evidence ? "The job's outputs" : "Files"}
          {...outputs}
          isShown={(output) => evidence?.files.some((file) => isSame(file, output)) ?? false}
        />
      )}
    </>
  );
}

const isSame = (file: KeptFile, output: Output): boolean => file.path === output.path && file.hash === output.hash;

function AttemptChoice({ attempts, chosen }: { attempts: Attempt[]; chosen: Attempt }): ReactNode {
  const latest = attempts.at(-1)?.number;
  return (
    <label className="flex flex-wrap items-center gap-2 font-semibold">
      Output and files of
      <select
        value={chosen.number}
        className="h-8 max-w-full min-w-0 rounded-md border border-edge bg-surface px-2.5 font-normal"
        onChange={({ target }) => setUrlState({ attempt: Number(target.value) === latest ? undefined : target.value })}
      >
        {[...new Set([...attempts.toReversed(), chosen])].map((attempt) => (
          <option key={attempt.number} value={attempt.number}>
            {`Attempt ${attempt.number}: ${lookOfAttempt(attempt).label.toLowerCase()} on ${attempt.nodes[0]?.machine}`}
          </option>
        ))}
      </select>
    </label>
  );
}

function EvidenceFiles({ job, evidence: { attempt, files, notices } }: { job: string; evidence: Evidence }): ReactNode {
  return (
    <Card title="Files" aside={`As attempt ${attempt} left them`} flush>
      {files.length > 0 && <FileBrowser files={files.map((file) => browsed(job, file))} />}
      {files.length + notices.length === 0 && <Empty title="Nothing was printed, and no file was kept." />}
      {[...files.flatMap(noteOnCut), ...notices].map((notice) => (
        <p key={notice} className="border-t border-line px-4 py-2 text-xs text-muted wrap-anywhere">
          {notice}.
        </p>
      ))}
    </Card>
  );
}

const nameOf = ({ role, path }: KeptFile): string => (role === "file" ? path : STREAM_NAMES[role]);

const noteOnCut = (file: KeptFile): string[] =>
  file.wholeBytes
    ? [`${nameOf(file)} was ${formatBytes(file.wholeBytes)}, of which the start and the end are kept`]
    : [];

function browsed(job: string, file: KeptFile): BrowsedFile {
  const { attempt, node, position, path, sizeBytes, role } = file;
  const request = { job, attempt, node, position };
  return {
    name: nameOf(file),
    isStream: role !== "file",
    path,
    sizeBytes,
    url: api.urlOf("downloadEvidence", request),
    open: () => api.open("downloadEvidence", request),
  };
}

/** An attempt whose program ran to its end has outputs instead. */
function NoEvidence({ attempt }: { attempt: Attempt }): ReactNode {
  if (attempt.state === "finished" || !attempt.startedAt) return null;
  return (
    <Card>
      <Empty title={`${attempt.nodes[0]?.machine} has not sent what attempt ${attempt.number} printed and wrote.`}>
        <p className="text-muted">It may be switched off or out of reach, or its agent may need an update.</p>
      </Empty>
    </Card>
  );
}
