import type { ReactNode } from "react";
import { Button } from "@/components/kit/button";
import { Notice, Problem } from "@/components/kit/feedback";
import { binding, CheckField, SelectField, TextArea, TextField } from "@/components/kit/field";
import { Card, More } from "@/components/kit/layout";
import { outcomeOf } from "@/components/kit/outcome";
import { Segmented } from "@/components/kit/segmented";
import { NewerVersion, saveUnlessChanged, useSharedDraft } from "@/components/kit/shared-draft";
import { GroupsField, UsersField } from "@/components/users/names-field";
import { api, useChange } from "@/lib/client/hooks";
import { POLICY_EXPRESSIONS, policyExpressions, presetUses } from "@/lib/model";
import { PolicyComparison } from "./policy-comparison";
import { draftOfPolicy, type PolicyDraft, policyOfDraft, withPreset } from "./policy-draft";
import { PolicyTrial } from "./policy-trial";
import { PRESET_WORDS } from "./presets";
import { readRoom, type WholeRoom } from "./read-room";
import { TimeZoneField } from "./time-zone-field";
import { WeekGrid } from "./week-grid";

const PRESET_LABELS = Object.fromEntries(Object.entries(PRESET_WORDS).map(([preset, { label }]) => [preset, label]));

const draftOf = ({ policy, timeZone }: WholeRoom): PolicyDraft => draftOfPolicy(policy, timeZone);

export function PolicyEditor({ room }: { room: WholeRoom }): ReactNode {
  const shared = useSharedDraft(draftOf(room));
  const { draft, opened: saved, setDraft } = shared;
  const change = (part: Partial<PolicyDraft>): void => setDraft((before) => ({ ...before, ...part }));
  const bound = binding(draft.texts, (part) => change({ texts: { ...draft.texts, ...part } }));
  const policy = outcomeOf(() => policyOfDraft(draft));
  const save = useChange(async () => {
    const result = await saveUnlessChanged({
      what: "this policy",
      opened: saved,
      read: () => readRoom(room.name),
      partOf: draftOf,
      write: ({ etag }) => api.call("setRoom", { room: room.name, ...policy.value, etag }),
    });
    shared.noteSaved(draft, draftOf(result));
    return result.notices;
  });
  const isChanged = JSON.stringify(policy.value) !== JSON.stringify(outcomeOf(() => policyOfDraft(saved)).value);
  const { preset, texts } = draft;
  const usual = policy.value && policyExpressions({ preset, options: policy.value.options }, room.members);
  return (
    <div className="grid items-start gap-4 xl:grid-cols-[minmax(0,1fr)_22rem]">
      <div className="min-w-0 space-y-4">
        <Card title="When jobs may start">
          <div className="space-y-2">
            <Segmented
              label="Preset"
              choices={PRESET_LABELS}
              value={preset}
              onChange={(chosen) => setDraft((before) => withPreset(before, chosen))}
            />
            <p className="text-muted">{PRESET_WORDS[preset].summary}</p>
          </div>
          {texts.start.trim() && (
            <Notice>The room has a START expression of its own, below, which replaces these settings.</Notice>
          )}
          {presetUses(preset, "days") && (
            <WeekGrid label="Office hours" week={draft.week} onChange={(week) => change({ week })} />
          )}
          <div className="grid grid-cols-2 gap-4 sm:grid-cols-4">
            {presetUses(preset, "idleMinutes") && (
              <>
                <TextField
                  label="Idle minutes"
                  hint="How long a PC must have had no input."
                  {...bound("idleMinutes")}
                />
                <TextField
                  label="Owner's load"
                  hint="The most cores that the owner may be using."
                  {...bound("maxLoad")}
                />
              </>
            )}
            <TextField label="Cores for jobs" placeholder="All" {...bound("maxCores")} />
            <div className="col-span-2">
              <TimeZoneField {...bound("timeZone")} />
            </div>
          </div>
          <div className="flex flex-wrap gap-x-6 gap-y-2">
            <CheckField
              label="While somebody is signed in"
              checked={draft.whileSignedIn}
              onChange={({ target }) => change({ whileSignedIn: target.checked })}
            />
            <CheckField
              label="On battery"
              checked={draft.onBattery}
              onChange={({ target }) => change({ onBattery: target.checked })}
            />
          </div>
          <div className="grid gap-4 sm:grid-cols-2">
            <UsersField label="Only these users" placeholder="Everyone" {...bound("users")} />
            <GroupsField label="And these groups" {...bound("groups")} />
          </div>
        </Card>
        <Card title="Making way, and sleep">
          <div className="grid gap-4 sm:grid-cols-[2fr_1fr_1fr]">
            <SelectField label="When the owner returns" {...bound("interruption")}>
              <option value="checkpoint">A job saves its state and leaves</option>
              <option value="suspend">A job is suspended for a while</option>
              <option value="kill">A job is stopped at once</option>
            </SelectField>
            {texts.interruption === "suspend" && <TextField label="Suspended minutes" {...bound("suspendMinutes")} />}
            {texts.interruption !== "kill" && <TextField label="Seconds to save" {...bound("graceSeconds")} />}
          </div>
          <TextField
            label="Hours that a job may stay frozen"
            hint="A job that cannot be saved, as on Windows, then waits on the PC with its memory moved to the disk, and keeps its work. With 0 hours, such a job is evicted."
            {...bound("freezeHours")}
          />
          <div className="grid gap-4 sm:grid-cols-[2fr_1fr_1fr]">
            <SelectField label="An idle PC" {...bound("sleep")}>
              <option value="off">Stays awake</option>
              <option value="suspend">Sleeps, and is woken for work</option>
              <option value="hibernate">Hibernates, and is woken for work</option>
            </SelectField>
            {texts.sleep !== "off" && <TextField label="Minutes before sleep" {...bound("sleepMinutes")} />}
          </div>
          <CheckField
            label="Show a tray icon, with which the person at a PC can pause it"
            checked={draft.trayIcon}
            onChange={({ target }) => change({ trayIcon: target.checked })}
          />
          <More label="Expressions in place of the preset's" open={POLICY_EXPRESSIONS.some((key) => saved.texts[key])}>
            {POLICY_EXPRESSIONS.map((key) => (
              <TextArea key={key} label={key.toUpperCase()} rows={2} placeholder={usual?.[key]} {...bound(key)} />
            ))}
          </More>
        </Card>
      </div>
      <div className="min-w-0 space-y-4 xl:sticky xl:top-4">
        <Card title="Live test">
          {policy.value ? <PolicyTrial room={room.name} policy={policy.value} /> : <Notice>{policy.obstacle}</Notice>}
          <Problem error={save.error} />
          {!isChanged && save.data?.map((notice) => <Notice key={notice}>{notice}</Notice>)}
          <NewerVersion of={shared} onChoice={save.reset} />
          <div className="flex gap-2 *:grow">
            {isChanged && <Button onClick={shared.discard}>Discard</Button>}
            <Button
              tone="primary"
              disabled={!isChanged || !policy.value || save.isPending}
              onClick={() => save.mutate(undefined)}
            >
              {isChanged ? "Save the policy" : "Saved"}
            </Button>
          </div>
        </Card>
        {isChanged && policy.value && (
          <PolicyComparison key={JSON.stringify(policy.value)} room={room.name} policy={policy.value} />
        )}
      </div>
    </div>
  );
}
