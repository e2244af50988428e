import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useMemo, useRef } from "react";
import type { Stretches } from "@/components/batches/map-layout";
import { Steering } from "@/components/batches/steering";
import { TextLink } from "@/components/kit/button";
import { Empty } from "@/components/kit/feedback";
import { FilterChip, Toolbar } from "@/components/kit/filters";
import { Badge } from "@/components/kit/layout";
import { JOB_LOOKS, StateLabel } from "@/components/kit/state";
import { type Ticks, useTicks } from "@/components/kit/ticks";
import { setUrlState, useUrlState } from "@/components/kit/url-state";
import { CorrectLink } from "@/components/revisions/correct-link";
import { useApi } from "@/lib/client/hooks";
import {
  countOf,
  firstWhere,
  formatBytes,
  formatCount,
  formatSeconds,
  JOB_STATES,
  type JobState,
  LIMITS,
  noJobs,
} from "@/lib/model";
import type { Batch, Job } from "@/lib/protocol";
import { commandText } from "./command";

const ROW_PIXELS = 37;
/** A browser cannot scroll through many more, and one request can steer no more. */
const MOST_ROWS = LIMITS.variationsPerBatch;
/** Rows are asked for in blocks, so that a little scrolling asks for nothing. */
const BLOCK = 25;
export const FIRST_BLOCK = [...Array(BLOCK).keys()].join();
const GRID =
  "grid items-center gap-x-4 px-4 grid-cols-[1rem_5.5rem_6.5rem_minmax(0,1fr)] md:grid-cols-[1rem_5.5rem_6.5rem_minmax(0,1fr)_8rem_5.5rem_4.5rem]";

function indicesIn(stretches: Stretches, state: JobState | undefined, first: number): number[] {
  const indices: number[] = [];
  for (const [each, from, to] of stretches)
    for (
      let index = Math.max(from, first);
      (state ?? each) === each && index < to && indices.length < MOST_ROWS;
      index++
    )
      indices.push(index);
  return indices;
}

const stateOf = (stretches: Stretches, index: number): JobState | undefined => {
  const [state, from = Infinity] = stretches[firstWhere(stretches, ([, , to]) => to > index)] ?? [];
  return from <= index ? state : undefined;
};

/** Only the rows in view exist. Which jobs there are comes from the map, and their details are asked for as they show. */
export function JobTable({ batch, stretches }: { batch: Batch; stretches: Stretches }): ReactNode {
  const state = useUrlState("state", JOB_STATES);
  const from = useUrlState("from");
  const cause = useUrlState("cause");
  const machine = useUrlState("machine");
  const indices = useMemo(() => indicesIn(stretches, state, Number(from) || 0), [stretches, state, from]);
  const ticks = useTicks();
  const chosen = useMemo(
    () => (ticks.chosen.size === 0 ? [] : indices.filter((index) => ticks.chosen.has(index))),
    [indices, ticks.chosen],
  );
  const counts = useMemo(() => {
    const all = noJobs();
    for (const index of chosen) all[stateOf(stretches, index) ?? "queued"]++;
    return all;
  }, [chosen, stretches]);
  return (
    <>
      <Toolbar>
        <h2 className="mr-2 font-semibold">
          {chosen.length > 0
            ? `${formatCount(chosen.length)} selected`
            : `${indices.length === MOST_ROWS ? "The next " : ""}${countOf(indices.length, "job")}`}
        </h2>
        {state && <FilterChip name="state">{JOB_LOOKS[state].label}</FilterChip>}
        {cause && <FilterChip name="cause">One cause</FilterChip>}
        {machine && <FilterChip name="machine">On {machine}</FilterChip>}
        {from && <FilterChip name="from">From job {from}</FilterChip>}
        <span className="grow" />
        {chosen.length > 0 && !batch.part && batch.matlabRun === null && (
          <CorrectLink batch={batch.id} owner={batch.owner} indices={chosen} />
        )}
        {chosen.length > 0 && (
          <Steering
            noun={countOf(chosen.length, "job")}
            targets={[{ batch: batch.id, indices: chosen, counts, isPart: batch.part !== null }]}
            onDone={() => ticks.replace([])}
          />
        )}
      </Toolbar>
      {indices.length === 0 ? (
        <Empty title="No job matches." />
      ) : (
        <Rows
          key={[state, from, cause, machine].join()}
          batch={batch}
          indices={indices}
          ticks={ticks}
          isAllChosen={chosen.length === indices.length}
        />
      )}
    </>
  );
}

function Rows({
  batch,
  indices,
  ticks,
  isAllChosen,
}: {
  batch: Batch;
  indices: number[];
  ticks: Ticks;
  isAllChosen: boolean;
}): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  // eslint-disable-next-line react-hooks/incompatible-library -- Nothing that it returns is memoised.
  const virtual = useVirtualizer({
    count: indices.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PIXELS,
    overscan: 5,
  });
  const shown = virtual.getVirtualItems();
  const first = shown[0]?.index ?? 0;
  const last = shown.at(-1)?.index ?? 0;
  const wanted = indices.slice(first - (first % BLOCK), last - (last % BLOCK) + BLOCK).join();
  const { data } = useApi("pickJobs", { batch: batch.id, indices: wanted }, { revision: 0 });
  const jobs = new Map(data?.jobs.map((job) => [job.index, job]));
  return (
    <div
      ref={scroller}
      role="table"
      aria-label="Jobs"
      aria-rowcount={indices.length + 1}
      className="max-h-120 overflow-y-auto rounded-b-lg"
    >
      <div
        role="row"
        aria-rowindex={1}
        className={`sticky top-0 z-10 h-8 border-b border-line bg-surface text-xs font-medium text-muted ${GRID}`}
      >
        <span role="columnheader">
          <span className="sr-only">Select</span>
          <input
            type="checkbox"
            className="block size-4"
            aria-label="Select all these jobs"
            checked={isAllChosen}
            onChange={() => ticks.replace(isAllChosen ? [] : indices)}
          />
        </span>
        {["Job", "State", "Command"].map((heading) => (
          <span key={heading} role="columnheader">
            {heading}
          </span>
        ))}
        <span role="columnheader" className="max-md:hidden">
          Machine
        </span>
        {["Run time", "Memory"].map((heading) => (
          <span key={heading} role="columnheader" className="text-right max-md:hidden">
            {heading}
          </span>
        ))}
      </div>
      <div role="rowgroup" className="relative" style={{ height: virtual.getTotalSize() }}>
        {shown.map(({ index: position, start }) => {
          const index = indices[position] ?? 0;
          return (
            <div
              key={index}
              role="row"
              aria-rowindex={position + 2}
              className={`absolute inset-x-0 border-line not-first:border-t ${GRID}`}
              style={{ top: start, height: ROW_PIXELS }}
            >
              <span role="cell">
                <input
                  type="checkbox"
                  className="block size-4"
                  aria-label={`Select job ${batch.id}.${index}`}
                  checked={ticks.chosen.has(index)}
                  onChange={() => ticks.toggle(index)}
                />
              </span>
              <span role="cell">
                <TextLink href={`/jobs/${batch.id}.${index}`}>
                  {batch.id}.{index}
                </TextLink>
              </span>
              <Details job={jobs.get(index)} isRevised={batch.latestRevision > 1} />
            </div>
          );
        })}
      </div>
    </div>
  );
}

function Details({ job, isRevised }: { job: Job | undefined; isRevised: boolean }): ReactNode {
  if (!job) return <span role="cell" aria-label="Loading" className="col-span-2 h-3 rounded bg-sunken" />;
  const { state, reason, command, machine, runSeconds, peakMemoryMiB } = job;
  return (
    <>
      <span role="cell" title={reason ?? undefined}>
        <StateLabel look={JOB_LOOKS[state]} />
      </span>
      <span role="cell" className="flex items-center gap-2">
        {isRevised && (
          <Badge>
            <abbr title="Revision" className="no-underline">
              Rev.
            </abbr>{" "}
            {job.revision}
          </Badge>
        )}
        <code className={`truncate font-mono text-xs ${isRevised ? "max-sm:hidden" : ""}`}>{commandText(command)}</code>
      </span>
      <span role="cell" className="truncate max-md:hidden">
        {machine && (
          <button
            type="button"
            title="List the jobs of this machine"
            className="cursor-pointer hover:underline"
            onClick={() => setUrlState({ machine, from: undefined })}
          >
            {machine}
          </button>
        )}
      </span>
      <span role="cell" className="text-right whitespace-nowrap max-md:hidden">
        {runSeconds !== null && formatSeconds(runSeconds)}
      </span>
      <span role="cell" className="text-right whitespace-nowrap max-md:hidden">
        {peakMemoryMiB !== null && formatBytes(peakMemoryMiB * 1024 ** 2)}
      </span>
    </>
  );
}
