import { quoteString } from "@/lib/classad";
import type { SleepDepth } from "./power";

export const POLICY_PRESETS = ["dedicated", "classroom", "office", "night", "background"] as const;
export type PolicyPreset = (typeof POLICY_PRESETS)[number];

/** What a job does when the owner returns: freeze for a while, save its state and go, or go at once. */
export const INTERRUPTIONS = ["suspend", "checkpoint", "kill"] as const;

/** The numbers and choices of a preset, which an admin can change without writing an expression. */
export interface PolicyOptions {
  idleMinutes: number;
  /** The most cores that the owner's own programs may be using for a job to start. */
  maxLoad: number;
  /** Office hours, in minutes past midnight. They may run past it. */
  hoursFrom: number;
  hoursTo: number;
  /** 0 is Sunday. */
  days: number[];
  whileSignedIn: boolean;
  onBattery: boolean;
  interruption: (typeof INTERRUPTIONS)[number];
  /** How long a job stays suspended before it is evicted. */
  suspendMinutes: number;
  /** The longest that an evicted job may take to save its state. */
  graceSeconds: number;
  maxCores: number | null;
  /** If there are any of either, only the jobs of these users and of these groups' members run. */
  users: string[];
  groups: string[];
  sleep: SleepDepth | "off";
  /** With no job and no input, before the PC sleeps. */
  sleepMinutes: number;
}

export const POLICY_EXPRESSIONS = ["start", "suspend", "continue", "preempt", "kill", "rank", "hibernate"] as const;
export type PolicyExpressions = Record<(typeof POLICY_EXPRESSIONS)[number], string>;

/** Options and expressions that are set replace the preset's. */
export interface Policy extends Partial<PolicyExpressions> {
  preset: PolicyPreset;
  options?: Partial<PolicyOptions>;
}

const USUAL: PolicyOptions = {
  idleMinutes: 5,
  maxLoad: 0.3,
  hoursFrom: 8 * 60,
  hoursTo: 18 * 60,
  days: [1, 2, 3, 4, 5],
  whileSignedIn: true,
  onBattery: false,
  interruption: "checkpoint",
  suspendMinutes: 10,
  graceSeconds: 30,
  maxCores: null,
  users: [],
  groups: [],
  sleep: "off",
  sleepMinutes: 15,
};

/** Input this recent means that somebody is at the PC. */
const PRESENT_SECONDS = 10;

interface Preset {
  options: Partial<PolicyOptions>;
  /** When a job may start, and when one must make way, as far as the owner's input and the clock go. */
  rules: (terms: { isIdle: string; isPresent: string; inHours: string }) => { may: string[]; must: string[] };
}

const PRESETS: Record<PolicyPreset, Preset> = {
  dedicated: { options: { onBattery: true, graceSeconds: 600 }, rules: () => ({ may: [], must: [] }) },
  classroom: {
    options: { whileSignedIn: false },
    rules: ({ isIdle, isPresent, inHours }) => ({
      may: [`(${isIdle} || !${inHours} && !${isPresent})`],
      must: [isPresent],
    }),
  },
  office: {
    options: { interruption: "suspend" },
    rules: ({ isIdle, isPresent }) => ({ may: [isIdle], must: [isPresent] }),
  },
  night: {
    options: {},
    rules: ({ isIdle, isPresent, inHours }) => ({ may: [`!${inHours}`, isIdle], must: [inHours, isPresent] }),
  },
  background: { options: { maxCores: 1 }, rules: () => ({ may: [], must: [] }) },
};

export const policyOptions = ({ preset, options }: Policy): PolicyOptions => ({
  ...USUAL,
  ...PRESETS[preset].options,
  ...options,
});

const UNUSED_OPTIONS: Record<PolicyPreset, (keyof PolicyOptions)[]> = {
  dedicated: ["idleMinutes", "hoursFrom", "days"],
  background: ["idleMinutes", "hoursFrom", "days"],
  office: ["hoursFrom", "days"],
  classroom: [],
  night: [],
};

/** Whether an option is set that its preset has no use for. */
export const hasIdleOptions = ({ preset, options }: Policy): boolean =>
  UNUSED_OPTIONS[preset].some((name) => options?.[name] !== undefined);

const all = (terms: (string | false)[]): string => terms.filter(Boolean).join(" && ") || "true";
const any = (terms: (string | false)[]): string => terms.filter(Boolean).join(" || ") || "false";

const hasBeen = (activity: string, seconds: number): string =>
  `Activity == "${activity}" && time() - EnteredCurrentActivity >= ${Math.round(seconds)}`;

/** `members` are those of the groups that the policy names. */
export function policyExpressions(policy: Policy, members: string[] = []): PolicyExpressions {
  const options = policyOptions(policy);
  const { mayRun, mustYield } = ownersTerms(policy.preset, options);
  const suspends = options.interruption === "suspend";
  return {
    start: policy.start ?? all([...mayRun, ...jobsTerms(options, members)]),
    suspend: policy.suspend ?? (suspends ? mustYield : "false"),
    continue: policy.continue ?? (suspends ? all(mayRun) : "true"),
    preempt: policy.preempt ?? (suspends ? hasBeen("Suspended", options.suspendMinutes * 60) : mustYield),
    kill: policy.kill ?? (options.interruption === "kill" ? "true" : hasBeen("Vacating", options.graceSeconds)),
    rank: policy.rank ?? "0",
    hibernate: policy.hibernate ?? hibernation(options),
  };
}

function ownersTerms(preset: PolicyPreset, options: PolicyOptions): { mayRun: (string | false)[]; mustYield: string } {
  const { idleMinutes, maxLoad, hoursFrom, hoursTo, days, whileSignedIn, onBattery } = options;
  const idleSeconds = Math.max(Math.round(idleMinutes * 60), 1);
  const { may, must } = PRESETS[preset].rules({
    isIdle: `(KeyboardIdle >= ${idleSeconds} && OwnerLoadAvg <= ${maxLoad})`,
    isPresent: `(KeyboardIdle < ${Math.min(PRESENT_SECONDS, idleSeconds)})`,
    inHours: `(member(ClockDay, { ${days.join(", ")} }) && (ClockMin >= ${hoursFrom} ${hoursFrom <= hoursTo ? "&&" : "||"} ClockMin < ${hoursTo}))`,
  });
  const bars = [
    preset !== "dedicated" && "SensorFault =!= undefined",
    !whileSignedIn && "SignedInUsers > 0",
    !onBattery && "OnBattery",
  ].filter(Boolean);
  return { mayRun: [...may, bars.length > 0 && `!(${any(bars)})`], mustYield: any([...must, ...bars]) };
}

function jobsTerms({ maxCores, users, groups }: PolicyOptions, members: string[]): (string | false)[] {
  const welcome = [...users, ...members].map((user) => quoteString(user));
  return [
    maxCores !== null && `Cpus - FreeCpus + TARGET.RequestCpus <= ${maxCores}`,
    users.length + groups.length > 0 && `member(TARGET.Owner, { ${welcome.join(", ")} })`,
  ];
}

/** An owner's long computation, or a remote user, keeps the PC awake too, even in a dedicated room. */
function hibernation({ sleep, sleepMinutes, maxLoad }: PolicyOptions): string {
  if (sleep === "off") return '"NONE"';
  const seconds = Math.max(Math.round(sleepMinutes * 60), 1);
  const isUnused = `KeyboardIdle >= ${seconds} && OwnerLoadAvg <= ${maxLoad} && RemoteUsers == 0`;
  return `ifThenElse(${all([hasBeen("Idle", seconds), isUnused])}, "${sleep === "suspend" ? "RAM" : "DISK"}", "NONE")`;
}
