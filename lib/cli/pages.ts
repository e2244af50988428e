import type { Client } from "@/lib/client";
import type { Batch, Job, RequestOf, WorkflowNode } from "@/lib/protocol";

export async function* allJobs(client: Client, query: RequestOf<"listJobs">): AsyncGenerator<Job> {
  for (let after: string | null | undefined; after !== null;) {
    const page = await client.call("listJobs", { ...query, after, limit: 1_000 });
    yield* page.jobs;
    after = page.next;
  }
}

export async function* allNodes(client: Client, batch: number): AsyncGenerator<WorkflowNode> {
  for (let after: number | null | undefined; after !== null;) {
    const page = await client.call("listNodes", { batch, after, limit: 1_000 });
    yield* page.nodes;
    after = page.next;
  }
}

export async function* allBatches(client: Client, query: RequestOf<"listBatches">): AsyncGenerator<Batch> {
  for (let before: number | null | undefined; before !== null;) {
    const page = await client.call("listBatches", { ...query, before, limit: 1_000 });
    yield* page.batches;
    before = page.next;
  }
}

export async function gather<Item>(items: AsyncIterable<Item>, most = Infinity): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) if (all.push(item) >= most) break;
  return all;
}
