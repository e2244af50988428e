// The two entries in Task Scheduler. Node cannot answer the service manager, so a task stands in for a service.

import { Fatal } from "../../../errors";
import { programLine } from "../jobs/quoting";

export const TASKS = { agent: "Gleaner agent", helper: "Gleaner logon helper" };

const SYSTEM = "S-1-5-18";
const USERS = "S-1-5-32-545";
/** Task Scheduler's usual 7 would slow the agent just when a busy PC needs it to get a job out of the way. */
const NORMAL_PRIORITY = 4;

const escaped = (text: string): string => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

function action([program = "", ...args]: string[], variables: string[]): string {
  const line = programLine(args);
  const variable = variables.find((name) => line.toUpperCase().includes(`%${name.toUpperCase()}%`));
  if (variable) throw new Fatal(`An argument holds %${variable}%, which Task Scheduler would replace.`);
  if ([...line].some((character) => character < " ")) throw new Fatal("An argument holds a control character.");
  return `<Exec><Command>${escaped(programLine([program]))}</Command><Arguments>${escaped(line)}</Arguments></Exec>`;
}

const task = (parts: Record<"description" | "triggers" | "principal" | "instances" | "action", string>): string =>
  `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>${parts.description}</Description></RegistrationInfo>
  <Triggers>${parts.triggers}</Triggers>
  <Principals><Principal id="Account">${parts.principal}</Principal></Principals>
  <Settings>
    <MultipleInstancesPolicy>${parts.instances}</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>${NORMAL_PRIORITY}</Priority>
  </Settings>
  <Actions Context="Account">${parts.action}</Actions>
</Task>
`;

/**
 * RestartOnFailure does not cover a program that has started and exited. So a second trigger fires every minute for
 * ever, and is ignored while the agent runs. `variables` are the names in the environment.
 */
export const agentTask = (command: string[], variables: string[]): string =>
  task({
    description: "Lends this PC to a Gleaner pool while nobody is using it.",
    triggers:
      "<BootTrigger/><TimeTrigger><Repetition><Interval>PT1M</Interval></Repetition>" +
      "<StartBoundary>2020-01-01T00:00:00</StartBoundary></TimeTrigger>",
    principal: `<UserId>${SYSTEM}</UserId><RunLevel>HighestAvailable</RunLevel>`,
    instances: "IgnoreNew",
    action: action(command, variables),
  });

/** One runs in each session, as its user. */
export const helperTask = (command: string[], variables: string[]): string =>
  task({
    description: "Tells Gleaner when this PC is in use, so that jobs get out of the way. It sees no keystrokes.",
    triggers: "<LogonTrigger/>",
    principal: `<GroupId>${USERS}</GroupId><RunLevel>LeastPrivilege</RunLevel>`,
    instances: "Parallel",
    action: action(command, variables),
  });
