import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { isConfined, messageOf, quoted, type WorkOrder } from "@/lib/model";
import type { ToAgent } from "@/lib/protocol";
import { Unrunnable } from "../errors";
import { log } from "../log";
import type { Mount } from "../platform/setup";
import type { CleanUp, Contribution, Prepared, Step, StepContext } from "../prepare/step";

type AttemptFacts = Omit<StepContext, "earlier" | "onCleanUp" | "onMessage">;

/** Runs the steps for one attempt, and later their clean-ups. */
export class Preparation {
  private readonly cleanUps: CleanUp[] = [];
  private readonly listeners: ((message: ToAgent) => void)[] = [];

  constructor(
    private readonly id: string,
    private readonly steps: Step[],
  ) {}

  /** Whether it succeeds or not, `cleanUp` must follow. */
  async run(attempt: AttemptFacts): Promise<Prepared> {
    let context: StepContext = {
      earlier: nothingPrepared(attempt.order),
      onCleanUp: (cleanUp) => void this.cleanUps.push(cleanUp),
      onMessage: (listener) => void this.listeners.push(listener),
      ...attempt,
    };
    for (const step of this.steps) {
      attempt.signal.throwIfAborted();
      const contribution = await step.prepare(context);
      if (contribution) context = { ...context, earlier: combine(context.earlier, contribution) };
    }
    return combine(context.earlier, { inputs: makeMountPoints(attempt.workspace.work, context.earlier.mounts) });
  }

  receive(message: ToAgent): void {
    for (const listener of this.listeners) listener(message);
  }

  /** One that fails keeps neither the others from running nor the job's result from being sent. */
  async cleanUp(): Promise<void> {
    for (const cleanUp of this.cleanUps.splice(0).reverse()) {
      try {
        await cleanUp();
      } catch (error) {
        log(`${this.id}: a clean-up failed: ${messageOf(error)}`);
      }
    }
  }
}

const nothingPrepared = (order: WorkOrder): Prepared => ({
  inputs: [],
  lentInputs: [],
  layers: [],
  neverOutputs: [],
  mounts: [],
  gpus: [],
  network: { kind: "none" },
  variables: {},
  path: [],
  program: { executable: order.executable, arguments: order.arguments },
  extraMemoryMiB: 0,
  notices: [],
  beforeStart: [],
  before: [],
  after: [],
  finishers: [],
});

const joined = <Item>(earlier: Item[], next: Item[] | undefined): Item[] => (next ? earlier.concat(next) : earlier);

const combine = (earlier: Prepared, next: Contribution): Prepared => ({
  inputs: joined(earlier.inputs, next.inputs),
  lentInputs: joined(earlier.lentInputs, next.lentInputs),
  layers: joined(earlier.layers, next.layers),
  neverOutputs: joined(earlier.neverOutputs, next.neverOutputs),
  mounts: joined(earlier.mounts, next.mounts),
  root: next.root ?? earlier.root,
  jobFolder: next.jobFolder ?? earlier.jobFolder,
  workingFolder: next.workingFolder ?? earlier.workingFolder,
  account: next.account ?? earlier.account,
  gpus: joined(earlier.gpus, next.gpus),
  network: next.network ?? earlier.network,
  variables: next.variables ? { ...earlier.variables, ...next.variables } : earlier.variables,
  path: next.path?.concat(earlier.path) ?? earlier.path,
  program: next.program ?? earlier.program,
  appendedInImage: { ...earlier.appendedInImage, ...next.appendedInImage },
  adaptCommand: next.adaptCommand ?? earlier.adaptCommand,
  extraMemoryMiB: earlier.extraMemoryMiB + (next.extraMemoryMiB ?? 0),
  checkpoints: next.checkpoints ?? earlier.checkpoints,
  resumes: next.resumes ?? earlier.resumes,
  notices: joined(earlier.notices, next.notices),
  beforeStart: joined(earlier.beforeStart, next.beforeStart),
  before: joined(earlier.before, next.before),
  after: next.after?.concat(earlier.after) ?? earlier.after,
  finishers: joined(earlier.finishers, next.finishers),
});

/**
 * Gives the names of those in the job's folder, which count as inputs so that they do not come back as outputs. None may
 * lie deeper, since the job could then turn a folder on the way into a link before it is started again.
 */
function makeMountPoints(work: string, mounts: Mount[]): string[] {
  const inFolder = mounts.filter(({ target }) => !isAbsolute(target));
  const sources = new Map(inFolder.map(({ source, target }) => [target, source]));
  for (const [name, source] of sources) {
    if (!isConfined(name) || name.includes("/"))
      throw new Unrunnable(`Nothing can be mounted at ${quoted(name)}, which is not a single name`);
    if (existsSync(join(work, name))) throw new Unrunnable(`The input ${quoted(name)} has the name of a mount`);
    if (statSync(source).isDirectory()) mkdirSync(join(work, name));
    else writeFileSync(join(work, name), "");
  }
  return [...sources.keys()];
}
