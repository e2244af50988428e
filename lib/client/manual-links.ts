// Where the manual explains each subject and each kind of refusal. A test follows all these links.

import type { ErrorBody, Subject } from "@/lib/protocol";
import { MANUAL_ROOT } from "@/lib/protocol/manual";

export const manualPath = (page: string): string => `${MANUAL_ROOT}/${page}`;

/** For the parts of pages that show a trouble. */
export const HELP = {
  failures: "troubleshooting#a-job-works-on-your-computer-but-fails-in-the-pool",
  waiting: "troubleshooting#your-jobs-do-not-start",
  concerns: "troubleshooting#for-admins",
  idleMachine: "troubleshooting#a-pc-is-online-but-takes-no-jobs",
  signIn: "troubleshooting#you-cannot-sign-in",
};

export const PAGE_OF_SUBJECT: Record<Subject, string> = {
  accounts: "admin/sign-in",
  credentials: "how-to/urls#give-a-login",
  submitting: "troubleshooting#a-submission-is-refused",
  drafts: "how-to/browser#drafts",
  dataSets: "how-to/data",
  batches: "how-to/submit-files#follow-and-steer-a-batch",
  revisions: "how-to/revisions",
  batchTerms: "how-to/results#share-a-batch",
  jobs: "how-to/submit-files#follow-and-steer-a-batch",
  runningFiles: "how-to/debugging#see-a-running-jobs-files",
  evidence: "how-to/failures",
  replay: "how-to/debugging#run-a-job-on-your-own-computer",
  pool: "troubleshooting#a-change-to-the-pool-is-refused",
  machineChanges: "admin/machines#take-machines-out-of-use",
  notices: "admin/machines#post-a-notice",
  applications: "how-to/applications",
  software: "how-to/software",
  reports: "admin/reports",
  matlab: "how-to/matlab",
  closures: "admin/timetables#close-a-room-for-exams",
  dependents: "admin/machines#remove-something-safely",
  alerts: "admin/alerts",
  poolFiles: "admin/pool-file",
  placement: "admin/timetables",
  energy: "admin/timetables#count-the-energy",
  sites: "admin/sites",
  storage: "how-to/results#free-some-storage",
};

/** Null where the message says all there is to say. The other codes go by the subject of the request. */
export const PAGE_OF_CODE: Partial<Record<ErrorBody["error"]["code"], string | null>> = {
  unauthenticated: HELP.signIn,
  "too-large": "troubleshooting#something-is-too-large",
  "no-space": "troubleshooting#the-portals-disk-is-full",
  internal: "troubleshooting#the-portal-went-wrong",
  "not-found": null,
  busy: null,
};

export function helpWithRefusal(code: ErrorBody["error"]["code"], subject: Subject | undefined): string | undefined {
  const page = code in PAGE_OF_CODE ? PAGE_OF_CODE[code] : subject && PAGE_OF_SUBJECT[subject];
  return page ? manualPath(page) : undefined;
}
