import type { Instant, TraceJob } from "@/lib/model";

/** Every site numbers its queues and partitions in its own way, so ours mean something only under this name. */
export const COMPUTER = "Gleaner pool";
export const STATUS_OF = { completed: 1, failed: 0, cancelled: 5 } as const;
/** For queues and partitions alike. */
export const FLAG = { no: 1, yes: 2 } as const;
const UNKNOWN = -1;

/** The comments that open a file in the Standard Workload Format. It ends with a line break, as each line does. */
export function swfHeader(start: Instant): string {
  return [
    "Version: 2.2",
    `Computer: ${COMPUTER}`,
    `UnixStartTime: ${Math.floor(start / 1000)}`,
    "TimeZoneString: UTC",
    "MaxQueues: 2",
    `Queue: ${FLAG.no} started in turn`,
    `Queue: ${FLAG.yes} started as backfill`,
    "MaxPartitions: 2",
    `Partition: ${FLAG.no} ordinary network`,
    `Partition: ${FLAG.yes} fast network`,
  ]
    .map((line) => `; ${line}\n`)
    .join("");
}

const whole = (seconds: number | null): number => (seconds === null ? UNKNOWN : Math.round(seconds));
const flagOf = (flag: boolean | null): number => (flag === null ? UNKNOWN : flag ? FLAG.yes : FLAG.no);

export function swfLine(job: TraceJob, number: number): string {
  const fields = [
    number,
    whole(job.submitSeconds),
    whole(job.waitSeconds),
    whole(job.runSeconds),
    job.cores,
    UNKNOWN, // Average CPU time
    UNKNOWN, // Used memory
    job.cores,
    whole(job.requestedSeconds),
    UNKNOWN, // Requested memory
    job.outcome ? STATUS_OF[job.outcome] : UNKNOWN,
    job.user ?? UNKNOWN,
    UNKNOWN, // Group
    UNKNOWN, // Executable
    flagOf(job.isBackfill),
    flagOf(job.isOnFastNetwork),
    UNKNOWN, // Preceding job
    UNKNOWN, // Think time
  ];
  return `${fields.join(" ")}\n`;
}
