// Refuses the settings that could not be put to a scheduler as they were meant.

import { parseExpr } from "@/lib/classad";
import { invalid, messageOf, quoted, SITE_KIND_NAMES, type SiteKind, type SiteSettings } from "@/lib/model";
import { certificateIn, hostKeyIn } from "./keys";

const NAME = /^\w[\w.@+/-]*$/;
/** Slurm and Grid Engine take a list of queues. */
const NAMES = /^\w[\w.@+/,-]*$/;
const CONTROL = /[^\P{Cc}\t]|[\u2028\u2029]/u;

const PROPERTY: Record<Exclude<SiteKind, "htcondor">, [form: RegExp, example: string]> = {
  slurm: [/^[\w([][\w.:=+|&*()[\]-]*$/, "skylake"],
  torque: [/^\w[\w.-]*(=[\w.-]+)?$/, "bigmem"],
  pbspro: [/^\w[\w.-]*(=[\w.-]+)?$/, "bigmem or arch=linux"],
  sge: [/^\w[\w.-]*(=[\w.:*|&!()-]+)?$/, "bigmem or arch=lx-amd64"],
  arc: [/^\w[\w.+/-]*$/, "ENV/NODEJS"],
};

function insist(isRight: boolean, what: string, text: string, rule: string): void {
  if (!isRight) throw invalid(`${what} ${quoted(text)} ${rule}.`);
}

export function checkRequestTerms(settings: SiteSettings): void {
  const { kind, queue, account, parallelEnvironment, portalUrl } = settings;
  checkAccess(settings);
  insist(isAddress(portalUrl, /^https?:$/), "The portal's address", portalUrl, "must be like https://pool.example.edu");
  if (queue && kind === "htcondor")
    throw invalid("HTCondor has no queues. Choose machines with a node property, or use a directive.");
  const plain = "must be one word of letters, digits and _ . @ + / -";
  if (queue) insist((kind === "slurm" || kind === "sge" ? NAMES : NAME).test(queue), "The queue", queue, plain);
  if (account) insist(NAME.test(account), "The account", account, plain);
  if (kind === "sge")
    insist(/^[\w*][\w.*-]*$/.test(parallelEnvironment), "The environment", parallelEnvironment, plain);
  for (const directive of settings.directives) checkDirective(kind, directive);
  for (const property of settings.properties) checkProperty(kind, property);
  for (const folder of settings.sharedFolders)
    insist(folder.startsWith("/") && !CONTROL.test(folder), "The shared folder", folder, "must be a full path");
  for (const line of [...settings.loginSetup, ...settings.nodeSetup])
    insist(!CONTROL.test(line.replaceAll("\n", "")), "The setup line", line, "has a control character");
  if (kind === "arc" && settings.loginSetup.length > 0) throw invalid("An ARC site has no login to set up.");
}

function isAddress(text: string, protocol: RegExp): boolean {
  if (/[\s?#]/.test(text) || CONTROL.test(text) || !URL.canParse(text)) return false;
  const url = new URL(text);
  return protocol.test(url.protocol) && url.username === "" && url.password === "";
}

function checkAccess({ kind, access }: SiteSettings): void {
  if (kind === "arc" && access.by !== "rest") throw invalid("An ARC site is reached at the address of its service.");
  if (access.by === "rest") {
    if (kind !== "arc") throw invalid(`${SITE_KIND_NAMES[kind]} is reached by local commands or by ssh.`);
    insist(isAddress(access.url, /^https:$/), "The address", access.url, "must be like https://ce.example.org/arex");
    if (access.authority !== null) certificateIn(access.authority, "The authority's certificate");
  }
  if (access.by !== "ssh") return;
  const { host, port, user, hostKey } = access;
  insist(/^[\w:][\w.:-]*$/.test(host), "The host", host, "must be a host's name or address");
  insist(/^\w[\w.@-]*$/.test(user), "The user", user, "must be an account's name");
  insist(Number.isInteger(port) && port > 0 && port < 65_536, "The port", String(port), "must be from 1 to 65535");
  if (hostKeyIn(hostKey) !== hostKey) throw invalid("The host key must be its type and its base 64, and no more.");
}

function checkDirective(kind: SiteKind, text: string): void {
  const must = (isRight: boolean, rule: string): void => insist(isRight, "The directive", text, rule);
  const directive = text.trim();
  must(!CONTROL.test(text) && !directive.endsWith("\\"), "must be one line");
  const renames = "would change the name by which a pilot is found";
  if (kind === "htcondor") {
    must(/^\+?[\w.]+\s*=/.test(directive), "must be like key = value");
    return must(!/^(\+|MY\.)?JobBatchName\b/i.test(directive), renames);
  }
  if (kind === "arc") {
    const bare = directive.replace(/"[^"]*"|'[^']*'/g, "");
    const isClosed = !/["']|\(\*/.test(bare) && bare.split("(").length === bare.split(")").length;
    must(isClosed && /^\(?\s*\w+\s*[!<>]?=/.test(bare), 'must be like (name="value")');
    return must(!/(^|\()\s*job_?name\b/i.test(bare), renames);
  }
  must(directive.startsWith("-"), "must be an option, without #SBATCH, #PBS or #$ before it");
  if (kind === "slurm")
    must(
      !/(^|\s)(-M|--clusters?\b(?!-))/.test(directive),
      "would hide pilots: export SLURM_CLUSTERS in the login setup",
    );
}

function checkProperty(kind: SiteKind, property: string): void {
  if (kind !== "htcondor") {
    const [form, example] = PROPERTY[kind];
    return insist(form.test(property), "The property", property, `must be like ${example}`);
  }
  // A submit file would expand $(...), and a comment would swallow the rest of the requirements.
  const isPlain = !CONTROL.test(property) && !/\$\w*\(|\/\/|\/\*/.test(property);
  insist(isPlain, "The property", property, "must be one line, without macros or comments");
  try {
    parseExpr(property);
  } catch (error) {
    throw invalid(`The property ${quoted(property)} must be an attribute or an expression: ${messageOf(error)}`);
  }
}
