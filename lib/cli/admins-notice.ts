import { tell } from "./terminal";

/** Those with which a person starts or looks at work. Others are mostly called by scripts, or pass on a job's own output. */
const SHOWN_BY = ["submit", "matlab", "rerun", "wait", "q", "why", "when", "status", "login"];

let isDue = false;

export function expectNoticeIn(command: string): void {
  isDue = SHOWN_BY.includes(command);
}

export function tellNoticeOnce(header: string | string[] | undefined): void {
  if (!isDue || typeof header !== "string") return;
  isDue = false;
  tell(`Notice from the admins: ${Buffer.from(header, "base64").toString()}`);
}
