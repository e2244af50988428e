import type { Client } from "@/lib/client";
import type { Job, RequestOf } from "@/lib/protocol";

export async function* allJobs(client: Client, query: RequestOf<"listJobs">): AsyncGenerator<Job> {
  for (let after: string | null | undefined; after !== null;) {
    const page = await client.call("listJobs", { ...query, after, limit: 1_000 });
    yield* page.jobs;
    after = page.next;
  }
}
