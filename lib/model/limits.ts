const KiB = 1024;
const MiB = 1024 * KiB;
const GiB = 1024 * MiB;

/** Well above real use, and low enough that no one request can stall the pool. docs/reference/limits.md lists them for users. */
export const LIMITS = {
  jobsPerBatch: 10_000_000,
  /** Rows of a table, or jobs, whose settings must each be worked out at submission. */
  variationsPerBatch: 200_000,
  /** Different combinations of requests and requirements. */
  shapesPerBatch: 10_000,
  descriptionBytes: 16 * MiB,
  /** Different keys and macros in one description. */
  keysPerDescription: 1_000,
  includeDepth: 20,
  macroDepth: 32,
  macrosPerValue: 10_000,
  /** Macros expanded, and each 20 characters that they give, in checking one submission. */
  expansionSteps: 20_000_000,
  /** Steps of evaluation, beyond the ordinary, that one user's batches may take at once, and that they regain each second. */
  workPerUser: 50_000_000,
  workPerUserSecond: 5_000_000,
  valueCharacters: 256 * KiB,
  ranksPerJob: 100_000,
  nodesPerJob: 2_000,
  pilotsPerSite: 2_000,
  /** The files and attributes that a parallel job's nodes share. */
  sharedBytes: 2 * MiB,
  poolFileBytes: 16 * MiB,
  classesPerRoom: 20_000,
  /** How far ahead a timetable's recurring classes are worked out. */
  timetableDays: 730,
  jobsPerTrace: 2_000_000,
  traceBytes: 256 * MiB,
  nodesPerWorkflow: 100_000,
  edgesPerWorkflow: 2_000_000,
  /** Attributes that have been changed on one job or batch. */
  editsPerJob: 100,
  revisionsPerBatch: 200,
  filesPerBatch: 200_000,
  filesPerJob: 20_000,
  dataSetsPerJob: 20,
  dataSetsPerBatch: 200,
  dataSetVersionsPerUser: 1_000,
  /** What comes back from inside a job's folders if it declares no outputs. */
  undeclaredFolderBytes: GiB,
  fileBytes: 100 * GiB,
  smallFileBytes: 32 * KiB,
  smallFilesPerUpload: 250,
  /** What one zip may hold, unpacked. */
  unpackedBytes: 20 * GiB,
  imagesPerBatch: 100,
  layersPerImage: 500,
  pathCharacters: 1_024,
  credentialsPerUser: 100,
  /** What a user has typed in one form, with its list of files. */
  draftCharacters: 8 * MiB,
  draftsPerUser: 10,
  requestBytes: 64 * MiB,
  /** An output up to this size travels in the result message, and is kept in the database. */
  inlineOutputBytes: 8 * KiB,
  inlineBytesPerResult: 128 * KiB,
  requestsPerUser: 1_000,
  /** Enough for the most files that a job may return, each with the longest path, every character of which JSON escapes. */
  agentMessageBytes: 160 * MiB,
  /** The most that an agent's WebSocket takes in one message. */
  launchBytes: 100 * MiB,
} as const;

/** `12,345`, whatever the locale. Whole numbers do without `toLocaleString`, whose tables would add 5 MB to an idle agent. */
export const formatCount = (count: number): string =>
  Number.isSafeInteger(count) ? String(count).replace(/\B(?=(\d{3})+$)/g, ",") : count.toLocaleString("en-GB");

export const countOf = (count: number, noun: string, plural = `${noun}s`): string =>
  `${formatCount(count)} ${count === 1 ? noun : plural}`;

export function formatBytes(bytes: number): string {
  const units = ["B", "KB", "MB", "GB", "TB", "PB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

export function formatSeconds(seconds: number): string {
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const minutes = Math.floor(Math.round(seconds) / 60);
  return minutes < 60
    ? `${minutes} min ${Math.round(seconds) % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
