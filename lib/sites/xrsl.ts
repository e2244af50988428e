// A pilot's request to ARC.

import type { SiteSettings } from "@/lib/model";
import { underArc } from "./launch";
import type { PilotRequest } from "./scheduler";
import { OUTPUT_FILE, pilotScript, SCRIPT_FILE, tokenWord } from "./script";

const relation = (name: string, value: string | number): string => `(${name}="${String(value).replaceAll('"', '""')}")`;

export const arcScript = (settings: SiteSettings, request: PilotRequest): string =>
  pilotScript(settings, request.shape, { folder: "$PWD", token: tokenWord(request), launch: underArc(request.shape) });

export function arcDescription(settings: SiteSettings, { tag, shape }: PilotRequest): string {
  const { queue, account } = settings;
  const relations = [
    relation("jobname", tag),
    relation("count", shape.nodes * shape.coresPerNode),
    relation("countpernode", shape.coresPerNode),
    relation("memory", Math.ceil(shape.nodeMemoryMiB / shape.coresPerNode)),
    // The server reads seconds, where ARC's own clients read minutes.
    relation("walltime", shape.minutes * 60),
    shape.wholeNodes && relation("exclusiveexecution", "yes"),
    queue && relation("queue", queue),
    account && relation("project", account),
    ...settings.properties.map((property) => relation("runtimeenvironment", property)),
    relation("executable", "/bin/sh"),
    relation("arguments", SCRIPT_FILE),
    `(inputfiles=("${SCRIPT_FILE}" ""))`,
    `(outputfiles=("${OUTPUT_FILE}" ""))`,
    relation("stdout", OUTPUT_FILE),
    relation("stderr", OUTPUT_FILE),
    ...settings.directives.map((directive) => (directive.trim().startsWith("(") ? directive : `(${directive})`)),
  ];
  return `&${relations.filter(Boolean).join("\n ")}\n`;
}

/** The script follows as a comment, in which a space keeps `*)` from ending it. */
export function renderXrsl(settings: SiteSettings, request: PilotRequest): string {
  const script = arcScript(settings, request).replaceAll("*)", "* )");
  return `${arcDescription(settings, request)}(* ${SCRIPT_FILE}:\n\n${script}*)\n`;
}
