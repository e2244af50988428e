import {
  awaitsReading,
  earlierBatchOf,
  frontierOf,
  latestRevisionOf,
  onStepRead,
  stepFactsOf,
  type StepRead,
  type WorkflowNode,
} from "@/lib/engine";
import { readStep } from "@/lib/formats";
import { FINISHED_STATES, isRefusal, pathInFolder, withinWorkLimit } from "@/lib/model";
import { loadToRunAgain } from "../revisions/finished-work";
import { mapInSlices } from "./in-slices";
import { completeTemplate } from "./complete-template";
import { decryptText } from "../secrets/user-secrets";
import type { Services } from "../services";

/** Steps read between one look at the other work and the next. */
const AT_ONCE = 200;

/** Reads the files of workflows' nodes as they become ready, which the engine cannot, and hands it what they say. */
export class StepReader {
  private readonly reading = new Set<WorkflowNode>();

  constructor(private readonly services: Services) {
    const { loop } = services;
    loop.on("committed", ({ nodes }) => nodes.length > 0 && this.look());
    this.look();
  }

  /** Each step that is read changes a node, so its commit brings the next look. */
  private look(): void {
    for (const workflow of this.services.loop.pool.workflows.values()) {
      const ready = frontierOf(workflow).filter((node) => awaitsReading(node) && !this.reading.has(node));
      ready.sort((one, other) => other.record.spec.priority - one.record.spec.priority);
      if (ready.length > 0)
        this.readAll(ready.slice(0, AT_ONCE)).catch((error: unknown) => this.services.log.error(error));
    }
  }

  /** Handed over together, so that they are queued in the order of their priorities. */
  private async readAll(nodes: WorkflowNode[]): Promise<void> {
    for (const node of nodes) this.reading.add(node);
    const steps = await mapInSlices(nodes, async (node) => {
      const asked = { ...node.record };
      const earlier = await this.earlierBatchOf(node);
      return { node, asked, earlier, found: await this.read(node, earlier) };
    });
    await mapInSlices(steps, (step) => this.services.loop.post((pool, now) => onStepRead(pool, step, now)));
    for (const node of nodes) this.reading.delete(node);
    if (nodes.some((node) => awaitsReading(node) && node.workflow.record.finishedAt === null))
      setImmediate(() => this.look());
  }

  private async earlierBatchOf(node: WorkflowNode): Promise<StepRead["earlier"]> {
    const id = earlierBatchOf(node);
    if (id === undefined) return undefined;
    const batch = await loadToRunAgain(this.services, id);
    return { batch, jobs: await this.services.store.jobsIn(id, FINISHED_STATES) };
  }

  private async read(node: WorkflowNode, earlier: StepRead["earlier"]): Promise<StepRead["found"]> {
    const { workflow } = node;
    const { cipher } = this.services;
    const { owner } = workflow.record;
    const budget = this.services.loop.pool.matchmaker.budgets.of(owner);
    const decrypt = (value: string, name: string): string => decryptText(cipher, owner, value, name);
    try {
      const found = await this.services.texts.parse(
        workflow.files,
        (path) => pathInFolder(workflow.record.folder, path),
        (folder) => withinWorkLimit(() => readStep({ ...stepFactsOf(node), decrypt }, folder), budget),
      );
      return "template" in found
        ? {
            ...found,
            template: await completeTemplate(this.services, {
              ...found,
              owner,
              earlier: earlier && latestRevisionOf(earlier.batch).plan.template,
              workflowId: workflow.record.id,
              software: workflow.definition.software,
            }),
          }
        : found;
    } catch (error) {
      if (!isRefusal(error)) this.services.log.error(error);
      return {
        fault: isRefusal(error) ? error.message : "The portal could not read the node's files. Its log has the cause.",
      };
    }
  }
}
