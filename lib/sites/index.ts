import { randomInt } from "node:crypto";
import {
  areUnreadable,
  invalid,
  lacksSecrets,
  NO_SECRETS,
  type SiteKind,
  type SiteSecrets,
  type SiteSettings,
  UNREADABLE_SECRETS,
} from "@/lib/model";
import { arcScheduler } from "./arc";
import { openRest } from "./arc-rest";
import { batchScheduler, type BatchSystem } from "./batch-system";
import { hidingSecrets } from "./hide-secrets";
import { htcondor } from "./htcondor";
import { pbspro, torque } from "./pbs";
import type { PilotRequest, Scheduler } from "./scheduler";
import { sge } from "./sge";
import { openShell } from "./shell";
import { slurm } from "./slurm";
import { renderXrsl } from "./xrsl";

export { checkSecrets, hostKeyIn } from "./keys";
export type { PilotRequest, Scheduler } from "./scheduler";
export { checkRequestTerms } from "./terms";

const BATCH_SYSTEMS: Record<Exclude<SiteKind, "arc">, BatchSystem> = { slurm, torque, pbspro, sge, htcondor };

export const newTagPrefix = (): string => `gl${randomInt(36 ** 5, 36 ** 6).toString(36)}-`;

/** For settings that `checkRequestTerms` has passed. */
export function openScheduler(settings: SiteSettings, secrets: SiteSecrets): Scheduler {
  if (areUnreadable(secrets)) throw invalid(`${UNREADABLE_SECRETS} Enter it again.`);
  if (lacksSecrets({ settings, secrets })) throw invalid(NO_SECRETS);
  const scheduler =
    settings.kind === "arc"
      ? arcScheduler(settings, openRest(settings, secrets))
      : batchScheduler(BATCH_SYSTEMS[settings.kind], settings, openShell(settings, secrets));
  return hidingSecrets(scheduler, secrets);
}

/** All that is submitted for a pilot, as one text in the scheduler's own language. */
export const renderPilot = (settings: SiteSettings, request: PilotRequest): string =>
  settings.kind === "arc" ? renderXrsl(settings, request) : BATCH_SYSTEMS[settings.kind].render(settings, request);
