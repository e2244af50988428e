import { presentJob } from "./present-jobs";
import { reachableJobs, type UseCase } from "./use-case";

export const mapJobs: UseCase<"mapJobs"> = async (call, { batch, cause, machine }) => {
  await reachableJobs(call, batch);
  return {
    stretches: (await call.store.mapJobs(batch, { cause, machine })).map(({ state, from, to }) => [state, from, to]),
  };
};

export const listCauses: UseCase<"listCauses"> = async (call, { batch: id }) => {
  const batch = await reachableJobs(call, id);
  const [plan, causes] = await Promise.all([call.plans.of(id), call.store.causesIn(batch)]);
  return {
    causes: causes.map(({ example: record, ...cause }) => ({
      ...cause,
      example: presentJob({ batch, settings: plan.job(record.index), record }),
    })),
  };
};

export const getHistograms: UseCase<"getHistograms"> = async (call, { batch }) =>
  call.store.histogramsOf((await reachableJobs(call, batch)).id);
