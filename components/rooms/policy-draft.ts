import { namesIn } from "@/components/kit/field";
import {
  invalid,
  type Policy,
  POLICY_EXPRESSIONS,
  type PolicyExpressions,
  policyOptions,
  type PolicyOptions,
  type PolicyPreset,
  scheduleOf,
} from "@/lib/model";
import { periodsIn, weekOf } from "./week";

const AMOUNTS = {
  idleMinutes: "Idle minutes",
  maxLoad: "Owner's load",
  suspendMinutes: "Suspended minutes",
  graceSeconds: "Seconds to save",
  freezeHours: "Hours that a job may stay frozen",
  sleepMinutes: "Minutes before sleep",
};

type TextKey =
  | keyof typeof AMOUNTS
  | keyof PolicyExpressions
  | "maxCores"
  | "users"
  | "groups"
  | "interruption"
  | "sleep"
  | "timeZone";

/** A room's policy as it is being typed. */
export interface PolicyDraft {
  preset: PolicyPreset;
  texts: Record<TextKey, string>;
  whileSignedIn: boolean;
  onBattery: boolean;
  trayIcon: boolean;
  week: string[];
  /** Settings that differed from an earlier preset's. They stay the admin's own through a preset that happens to agree. */
  chosen?: string[];
}

type Box = "whileSignedIn" | "onBattery";

export type PolicyChange = Policy & { timeZone: string };

export function draftOfPolicy(policy: Policy, timeZone: string): PolicyDraft {
  const options = policyOptions(policy);
  const { maxCores, users, groups, interruption, sleep, whileSignedIn, onBattery, trayIcon } = options;
  const amounts = (Object.keys(AMOUNTS) as (keyof typeof AMOUNTS)[]).map((key) => [key, String(options[key])]);
  const expressions = POLICY_EXPRESSIONS.map((key) => [key, policy[key] ?? ""]);
  const others = {
    maxCores: String(maxCores ?? ""),
    users: users.join(", "),
    groups: groups.join(", "),
    interruption,
    sleep,
    timeZone,
  };
  const week = weekOf(scheduleOf(options));
  return {
    preset: policy.preset,
    texts: { ...(Object.fromEntries([...amounts, ...expressions]) as PolicyDraft["texts"]), ...others },
    whileSignedIn,
    onBattery,
    trayIcon,
    week,
  };
}

/** What the admin has chosen is kept, and the rest follows the new preset. */
export function withPreset(draft: PolicyDraft, preset: PolicyPreset): PolicyDraft {
  const usual = valuesOf(draftOfPolicy({ preset: draft.preset }, ""));
  const values = valuesOf(draft);
  const isChosen = (key: string): boolean => values[key] !== usual[key] || draft.chosen?.includes(key) === true;
  const chosen = Object.keys(values).filter(isChosen);
  const after = draftOfPolicy({ preset }, "");
  // Ticking a box lets jobs in where they were kept out, so only the preset for machines that nobody uses may do that.
  const box = (key: Box): boolean =>
    isChosen(key) ? draft[key] : after[key] && (draft[key] || preset === "dedicated");
  return {
    preset,
    chosen,
    week: draft.week,
    trayIcon: draft.trayIcon,
    whileSignedIn: box("whileSignedIn"),
    onBattery: box("onBattery"),
    texts: {
      ...after.texts,
      ...Object.fromEntries(Object.entries(draft.texts).filter(([key]) => chosen.includes(key))),
    },
  };
}

const valuesOf = ({ texts, whileSignedIn, onBattery }: PolicyDraft): Record<string, unknown> => ({
  ...texts,
  whileSignedIn,
  onBattery,
});

export function amountIn(text: string, label: string): number {
  if (!/^\d{1,6}([.,]\d{1,2}|\.\d+)?$/.test(text.trim())) throw invalid("Give a number such as 5 or 0.5.", label);
  return Number(text.replace(",", "."));
}

/** Only what differs from the preset is set, so that the rest follows it. */
export function policyOfDraft({ preset, texts, whileSignedIn, onBattery, trayIcon, week }: PolicyDraft): PolicyChange {
  const usual = policyOptions({ preset });
  const schedule = periodsIn(week);
  const all = {
    ...Object.fromEntries(Object.entries(AMOUNTS).map(([key, label]) => [key, amountIn(texts[key as TextKey], label)])),
    maxCores: texts.maxCores.trim() === "" ? null : Math.floor(amountIn(texts.maxCores, "Cores for jobs")),
    users: namesIn(texts.users),
    groups: namesIn(texts.groups),
    interruption: texts.interruption,
    sleep: texts.sleep,
    whileSignedIn,
    onBattery,
    trayIcon,
    schedule: JSON.stringify(schedule) === JSON.stringify(scheduleOf(usual)) ? null : schedule,
  };
  const options = Object.fromEntries(
    Object.entries(all).filter(
      ([key, value]) => JSON.stringify(value) !== JSON.stringify(usual[key as keyof PolicyOptions]),
    ),
  );
  const expressions = Object.fromEntries(
    POLICY_EXPRESSIONS.filter((key) => texts[key].trim()).map((key) => [key, texts[key]]),
  );
  return { preset, options, timeZone: texts.timeZone.trim(), ...expressions };
}
