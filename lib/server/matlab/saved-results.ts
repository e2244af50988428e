import { createHash } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { inflate } from "node:zlib";
import { LRUCache } from "lru-cache";
import { callsIn, firstVariableIn, MATLAB_FILES, type SavedCall, scalarsOf } from "@/lib/formats";
import { invalid, jobIdOf, type MatlabScalar, messageOf, Refusal } from "@/lib/model";
import type { StoredOutput } from "@/lib/store";
import type { Parts } from "./code";

const MOST_BYTES_IN_A_JOB = 256 * 1024 ** 2;

/** What the table needs of a call. */
export interface CallSummary {
  index: number;
  seconds: number;
  error: string;
  scalars: Map<string, MatlabScalar>;
  /** The size of each output in a MAT-file. */
  sizes: Map<string, number>;
  /** The same for calls whose outputs are. */
  print: string;
  /** The output of its job that holds it. */
  output: number;
}

/** Reads the files in which jobs have saved their calls. They are a job's work, so nothing in them is trusted. */
export class SavedResults {
  /** By batch and output, since a page asks again and again while few are new. */
  private readonly summaries = new LRUCache<number, Map<number, CallSummary[]>>({ max: 10 });

  constructor(private readonly parts: Parts) {}

  /** By index, in order. */
  async summarise(batchId: number): Promise<Map<number, CallSummary>> {
    const known = this.summaries.get(batchId);
    const current = new Map<number, CallSummary[]>();
    for (let after: number | undefined = 0; after !== undefined;) {
      const query = { batchId, after, endings: [MATLAB_FILES.saved], withContent: true, limit: 1_000 };
      const page: StoredOutput[] = await this.parts.store.listOutputs(query);
      for (const output of page)
        current.set(
          output.id,
          known?.get(output.id) ?? (await this.read(output)).map((call) => summaryOf(call, output.id)),
        );
      after = page.at(-1)?.id;
    }
    this.summaries.set(batchId, current);
    return new Map(
      [...current.values()]
        .flat()
        .sort((one, other) => one.index - other.index)
        .map((call) => [call.index, call]),
    );
  }

  async callsOfOutput(batchId: number, id: number): Promise<SavedCall[]> {
    const output = await this.parts.store.findOutput(batchId, id);
    if (!output) throw new Refusal("conflict", "A job was rerun while its results were being read. Try again.");
    return this.read(output);
  }

  /** A file that cannot be read counts as no result, and so shows as a gap. */
  private async read({ content, hash, sizeBytes, batchId, index }: StoredOutput): Promise<SavedCall[]> {
    try {
      if (sizeBytes > MOST_BYTES_IN_A_JOB) throw invalid("It is too large.");
      const file = content === undefined ? await buffer(this.parts.blobs.read(hash)) : Buffer.from(content, "base64");
      const { bytes, isCompressed } = firstVariableIn(file);
      return callsIn(isCompressed ? await promisify(inflate)(bytes, { maxOutputLength: MOST_BYTES_IN_A_JOB }) : bytes);
    } catch (error) {
      this.parts.log.warn(`The results of job ${jobIdOf({ batchId, index })} cannot be read: ${messageOf(error)}`);
      return [];
    }
  }
}

function summaryOf({ outputs, ...call }: SavedCall, output: number): CallSummary {
  const print = outputs
    .reduce((digest, [, value]) => digest.update(value), createHash("sha256"))
    .digest("base64url")
    .slice(0, 16);
  return {
    ...call,
    output,
    print,
    scalars: scalarsOf(outputs),
    sizes: new Map(outputs.map(([name, { length }]) => [name, length])),
  };
}
