// Every route under /api/v1. The routes, the client and the OpenAPI document are all made from this table.

import type { z } from "zod";
import { accounts } from "./accounts";
import { alerts } from "./alerts";
import { applications } from "./applications";
import { batchTerms } from "./batch-terms";
import { batches } from "./batches";
import { closures } from "./closures";
import { credentials } from "./credentials";
import { dataSets } from "./data-sets";
import { dependents } from "./dependents";
import { drafts } from "./drafts";
import { energy } from "./energy";
import { evidence } from "./evidence";
import { placement } from "./placement";
import { jobs } from "./jobs";
import { machineChanges } from "./machine-changes";
import { notices } from "./notice";
import { matlab } from "./matlab";
import { pool } from "./pool";
import { poolFiles } from "./pool-file";
import { replay } from "./replay";
import { reports } from "./reports";
import { runningFiles } from "./running-files";
import { revisions } from "./revisions";
import { sites } from "./sites";
import { software } from "./software";
import { storage } from "./storage";
import { submitting } from "./submitting";

export type { Operation } from "./parts";

export const operations = {
  ...accounts,
  ...credentials,
  ...submitting,
  ...drafts,
  ...dataSets,
  ...batches,
  ...revisions,
  ...batchTerms,
  ...jobs,
  ...runningFiles,
  ...replay,
  ...evidence,
  ...pool,
  ...poolFiles,
  ...machineChanges,
  ...notices,
  ...applications,
  ...software,
  ...reports,
  ...matlab,
  ...placement,
  ...closures,
  ...dependents,
  ...energy,
  ...sites,
  ...storage,
  ...alerts,
};

/** The same by subject, for the tags of the OpenAPI document. */
export const SUBJECTS = {
  accounts: { operations: accounts, description: "Users and their API tokens." },
  credentials: { operations: credentials, description: "Users' logins for registries and data servers." },
  submitting: { operations: submitting, description: "Uploading files, and submitting batches and workflows." },
  drafts: { operations: drafts, description: "What users have typed in forms, and have yet to submit." },
  dataSets: { operations: dataSets, description: "Named, versioned folders that jobs see read-only." },
  batches: { operations: batches, description: "Following and steering batches, and fetching their outputs." },
  revisions: {
    operations: revisions,
    description: "Correcting a batch or a workflow, and running jobs again with that.",
  },
  batchTerms: { operations: batchTerms, description: "Keeping and sharing batches." },
  jobs: { operations: jobs, description: "Following and steering single jobs." },
  runningFiles: { operations: runningFiles, description: "The files of a job that is running." },
  evidence: { operations: evidence, description: "What failed attempts have left, and the layout of downloads." },
  replay: { operations: replay, description: "Running a job again on its user's own computer." },
  pool: { operations: pool, description: "Machines, rooms, enrolment, fair shares and the pool's rules." },
  poolFiles: { operations: poolFiles, description: "The pool's settings as one file." },
  machineChanges: { operations: machineChanges, description: "Acting on many machines at once." },
  notices: { operations: notices, description: "The admins' notice to all users." },
  applications: { operations: applications, description: "Programs that are offered as web forms." },
  software: { operations: software, description: "The packages that jobs need, and their builds." },
  reports: { operations: reports, description: "The dashboard's figures, usage and the audit log." },
  matlab: { operations: matlab, description: "MATLAB and Octave runs, and their results." },
  placement: { operations: placement, description: "Timetables, rooms' outlooks and finish times." },
  closures: { operations: closures, description: "Closing a room to jobs for a time, such as a week of exams." },
  dependents: { operations: dependents, description: "What a removal would delete or strand." },
  energy: { operations: energy, description: "The energy that the pool uses and saves, and its workload." },
  sites: { operations: sites, description: "Remote clusters, and the pilots that run there." },
  alerts: { operations: alerts, description: "Telling admins of trouble, and backups on a schedule." },
  storage: { operations: storage, description: "Quotas, deletion and backups." },
};

export type Subject = keyof typeof SUBJECTS;
export type Operations = typeof operations;
export type OperationName = keyof Operations;

type Part<Name extends OperationName, Key extends string, Side extends "input" | "output"> =
  Operations[Name] extends Record<Key, infer Schema extends z.ZodType>
    ? Side extends "input"
      ? z.input<Schema>
      : z.output<Schema>
    : unknown;

/** Path parameters, query and JSON body in one object, as a caller gives them. */
export type RequestOf<Name extends OperationName> = Part<Name, "params", "input"> &
  Part<Name, "query", "input"> &
  Part<Name, "body", "input">;
/** The same after checking, with defaults filled in. */
export type InputOf<Name extends OperationName> = Part<Name, "params", "output"> &
  Part<Name, "query", "output"> &
  Part<Name, "body", "output">;
export type ReplyOf<Name extends OperationName> = Part<Name, "response", "output">;

export const API_ROOT = "/api/v1";

/** Resumable uploads, in the tus protocol. */
export const UPLOADS_ROOT = "/api/uploads";
