import { adToJson } from "@/lib/classad";
import { JOB_STATES, jobAd, jobAdTexts, parseTarget } from "@/lib/model";
import type { Job } from "@/lib/protocol";
import { jobPresenter, presentAll, presentAttempt, presentSafely } from "./present-jobs";
import { ownerFilter, reachableBatch, reachableJobs, reachableView, type UseCase } from "./use-case";

export const listJobs: UseCase<"listJobs"> = async (
  call,
  { batch: batchId, states = JOB_STATES, after, ads, adTexts, limit },
) => {
  if (batchId !== undefined) await reachableBatch(call, batchId);
  const last = parseTarget(after ?? "");
  const query = {
    owner: batchId === undefined ? ownerFilter(call) : undefined,
    batchId,
    states,
    after: last && { batchId: last.batchId, index: last.index ?? 0 },
    limit: limit + 1,
  };
  const found: Job[] = [];
  for await (const { batch, jobs } of call.plans.readingAhead(await call.store.listJobs(query))) {
    const views = await call.plans.viewsOf(batch, jobs);
    const present = await jobPresenter(call, views);
    found.push(
      ...(await presentAll(views, (view) => ({
        ...present(view),
        ad: ads ? adToJson(jobAd(view)) : undefined,
        adTexts: adTexts ? jobAdTexts(view) : undefined,
      }))),
    );
  }
  const page = found.slice(0, limit);
  return { jobs: page, next: found.length > limit ? (page.at(-1)?.id ?? null) : null };
};

export const getJob: UseCase<"getJob"> = async (call, { job }) => {
  const view = await reachableView(call, job);
  const present = await jobPresenter(call, [view]);
  return {
    ...presentSafely(view, (each) => ({ ...present(each), ad: adToJson(jobAd(each)) })),
    attempts: (await call.store.attemptsOf(view.batch.id, view.record.index)).map(presentAttempt),
  };
};

export const pickJobs: UseCase<"pickJobs"> = async (call, { batch: id, indices }) => {
  const batch = await reachableJobs(call, id);
  const records = await call.store.jobsAt(batch, indices.split(",").map(Number));
  const views = await call.plans.viewsOf(batch, records);
  return { jobs: await presentAll(views, await jobPresenter(call, views)) };
};
