import { awaitsReading, onStepRead, stepFactsOf, type StepRead, type WorkflowNode } from "@/lib/engine";
import { readStep } from "@/lib/formats";
import { isRefusal, pathInFolder } from "@/lib/model";
import { withProgramFacts } from "./program-facts";
import type { Services } from "./services";

/** Steps read between one look at the other work and the next. */
const AT_ONCE = 200;

/** Reads the files of workflows' nodes as they become ready, which the engine cannot, and hands it what they say. */
export class StepReader {
  private readonly reading = new Set<WorkflowNode>();

  constructor(private readonly services: Pick<Services, "blobs" | "loop" | "texts" | "log">) {
    const { loop } = services;
    loop.on("committed", ({ nodes }) => nodes.length > 0 && this.look());
    this.look();
  }

  /** Each step that is read changes a node, so its commit brings the next look. */
  private look(): void {
    for (const { nodes } of this.services.loop.pool.workflows.values()) {
      const ready = nodes.filter((node) => awaitsReading(node) && !this.reading.has(node));
      ready.sort((one, other) => other.record.spec.priority - one.record.spec.priority);
      if (ready.length > 0)
        this.readAll(ready.slice(0, AT_ONCE)).catch((error: unknown) => this.services.log.error(error));
    }
  }

  /** Handed over together, so that they are queued in the order of their priorities. */
  private async readAll(nodes: WorkflowNode[]): Promise<void> {
    const steps: StepRead[] = [];
    for (const node of nodes) this.reading.add(node);
    for (const node of nodes) steps.push({ node, asked: { ...node.record }, found: await this.read(node) });
    for (const node of nodes) this.reading.delete(node);
    this.services.loop.post((pool, now) => steps.forEach((step) => onStepRead(pool, step, now)));
    if (nodes.some((node) => awaitsReading(node) && node.workflow.record.finishedAt === null))
      setImmediate(() => this.look());
  }

  private async read(node: WorkflowNode): Promise<StepRead["found"]> {
    const { workflow } = node;
    try {
      const found = await this.services.texts.parse(
        workflow.files,
        (path) => pathInFolder(workflow.record.folder, path),
        (folder) => readStep(stepFactsOf(node), folder),
      );
      return "template" in found
        ? { ...found, template: await withProgramFacts(this.services.blobs, found.template, found.files) }
        : found;
    } catch (error) {
      if (!isRefusal(error)) this.services.log.error(error);
      return {
        fault: isRefusal(error) ? error.message : "The portal could not read the node's files. Its log has the cause.",
      };
    }
  }
}
