import { useQuery } from "@tanstack/react-query";
import { api, liveQuery, useChange } from "@/lib/client/hooks";
import type { Run } from "./use-run";
import type { Wizard } from "./use-wizard";

export interface Trial {
  start: () => void;
  isStarting: boolean;
  error: Error | null;
  /** Absent once the first call is no longer the one that was tried. */
  run: Run | undefined;
  isOutdated: boolean;
  /** What it found, where the user has not chosen for themselves. */
  memoryMiB?: number;
  pack?: number;
}

/** All that decides what the first call does. */
function firstCallOf({ checked, filesRevision }: Wizard): string | undefined {
  if (!checked.value) return undefined;
  const { calls, settings } = checked.value;
  const { entry, startIn, pathFolders, addsSubfolders, runtime, release, indexedFiles, firstIndex, seed } = settings;
  const inputs = calls.inputs.map(({ name, values }) => [name, values?.[0]]);
  const place = [entry, startIn, pathFolders, addsSubfolders, runtime, release];
  return JSON.stringify([filesRevision, place, inputs, indexedFiles, firstIndex, seed]);
}

export function useTrial(wizard: Wizard): Trial {
  const { checked, set, draft } = wizard;
  const firstCall = firstCallOf(wizard);
  const trial = useChange(async () => {
    if (!checked.value) throw new Error(checked.obstacle);
    const settings = { ...checked.value.settings, isTrial: true };
    const { run } = await api.call("startMatlabRun", { settings, files: await set.entries() });
    return { run, firstCall };
  });
  const isCurrent = trial.data !== undefined && trial.data.firstCall === firstCall;
  const id = isCurrent ? trial.data.run : undefined;
  const { data: run } = useQuery({ ...liveQuery("getMatlabRun", { run: id ?? 0 }), enabled: id !== undefined });
  return {
    start: () => trial.mutate(undefined),
    isStarting: trial.isPending,
    error: trial.error,
    run,
    isOutdated: trial.data !== undefined && !isCurrent,
    memoryMiB: draft.isMemoryChosen ? undefined : run?.trial?.memoryMiB,
    // The packing leaves work for every core, so it holds only for as many calls as there were then.
    pack: run?.calls === checked.value?.calls.count ? run?.trial?.pack : undefined,
  };
}
