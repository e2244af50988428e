import type { ReactNode } from "react";
import { Button } from "@/components/kit/button";
import { Problem } from "@/components/kit/feedback";
import { binding, type Bound, CheckField, Form, SelectField, TextArea, TextField } from "@/components/kit/field";
import { Card, More } from "@/components/kit/layout";
import { NewerVersion, useSharedDraft } from "@/components/kit/shared-draft";
import { NetworkFields } from "@/components/rooms/network-fields";
import { GroupsField, UsersField } from "@/components/users/names-field";
import { useChange } from "@/lib/client/hooks";
import { SITE_KIND_NAMES, type SiteSecrets, type SiteSettings } from "@/lib/model";
import { AccessFields } from "./access-fields";
import { accessBy, changeIn, draftOf, type SiteDraft, type SiteText } from "./site-draft";

interface Props {
  saved: SiteDraft;
  kept: (keyof SiteSecrets)[];
  action: string;
  onSave: (change: ReturnType<typeof changeIn>, opened: SiteDraft) => Promise<{ settings: SiteSettings }>;
  /** Fields that come first. */
  children?: ReactNode;
}

interface Part {
  draft: SiteDraft;
  bound: (key: SiteText) => Bound;
  change: (part: Partial<SiteDraft>) => void;
}

const GRID = "grid grid-cols-2 gap-4 lg:grid-cols-4";

export function SiteEditor({ saved, kept, action, onSave, children }: Props): ReactNode {
  const shared = useSharedDraft(saved);
  const { draft, opened } = shared;
  const save = useChange(async () => {
    const { settings } = await onSave(changeIn(draft), opened);
    shared.noteSaved(draft, draftOf(settings));
  });
  const change = (part: Partial<SiteDraft>): void => {
    save.reset();
    shared.setDraft((before) => ({ ...before, ...part }));
  };
  const part = { draft, change, bound: binding<SiteText>(draft, change) };
  const { bound } = part;
  const by = accessBy(draft);
  return (
    <Form className="space-y-4" onValues={() => save.mutate(undefined)}>
      <Card title="How to reach it">
        <div className={GRID}>
          {children}
          <SelectField label="Scheduler" {...bound("kind")}>
            {Object.entries(SITE_KIND_NAMES).map(([kind, label]) => (
              <option key={kind} value={kind}>
                {label}
              </option>
            ))}
          </SelectField>
          {by !== "rest" && (
            <SelectField label="Reached by" {...bound("by")} value={by}>
              <option value="local">Local commands</option>
              <option value="ssh">ssh</option>
            </SelectField>
          )}
          <TextField
            label="Portal's address"
            hint="The address at which the site's nodes reach this portal."
            required
            {...bound("portalUrl")}
          />
        </div>
        <AccessFields by={by} bound={bound} kept={kept} />
      </Card>
      <ShapeCard {...part} />
      <RequestCard {...part} />
      <PilotsCard {...part} />
      <Problem error={save.error} />
      <NewerVersion of={shared} onChoice={save.reset} />
      <div className="flex items-center gap-3">
        <Button type="submit" tone="primary" disabled={save.isPending}>
          {action}
        </Button>
        <span role="status" className="text-muted">
          {save.isSuccess && "Saved."}
        </span>
      </div>
    </Form>
  );
}

function ShapeCard({ draft, bound, change }: Part): ReactNode {
  return (
    <Card title="Its nodes">
      <div className={GRID}>
        <TextField label="Cores per node" inputMode="numeric" required {...bound("coresPerNode")} />
        <TextField label="Memory per node" placeholder="2 GB for each core" {...bound("nodeMemoryMiB")} />
        <TextField
          label="Workers per node"
          placeholder="One for each core"
          hint="Jobs or ranks at once, with equal shares of the cores."
          {...bound("workersPerNode")}
        />
        <TextField label="Software" placeholder="python, openmpi" {...bound("software")} />
        <TextField label="Most memory per rank" placeholder="No limit" {...bound("maxRankMemoryMiB")} />
        <TextField label="Most ranks per job" placeholder="No limit" inputMode="numeric" {...bound("maxRanks")} />
        <NetworkFields network={bound("network")} gigabits={bound("gigabits")} />
      </div>
      <CheckField
        label="It hands out whole nodes"
        hint="Otherwise a pilot asks for only the cores that its work needs."
        checked={draft.wholeNodes}
        onChange={({ target }) => change({ wholeNodes: target.checked })}
      />
    </Card>
  );
}

function RequestCard({ draft, bound }: Part): ReactNode {
  return (
    <Card title="What a pilot asks for">
      <div className={GRID}>
        <TextField label="Queue" placeholder="The usual one" {...bound("queue")} />
        <TextField label="Account" placeholder="The usual one" {...bound("account")} />
        <TextField label="Longest pilot, in minutes" inputMode="numeric" {...bound("walltimeMinutes")} />
        <TextField
          label="Nodes per pilot"
          hint="The most that a pilot for serial jobs asks for."
          {...bound("nodesPerPilot")}
        />
        {draft.kind === "sge" && <TextField label="Parallel environment" {...bound("parallelEnvironment")} />}
      </div>
      <More label="Directives, node properties and set-up">
        <div className="grid gap-4 md:grid-cols-2 xl:grid-cols-3">
          <TextArea label="Directives" hint="One to a line, without #SBATCH or the like." {...bound("directives")} />
          <TextArea label="Node properties" hint="One to a line." {...bound("properties")} />
          <TextArea
            label="Set-up on each node"
            hint="Shell commands, such as: module load nodejs"
            {...bound("nodeSetup")}
          />
          {draft.kind !== "arc" && (
            <TextArea
              label="Set-up at login"
              hint="Shell commands to run before the scheduler's own."
              {...bound("loginSetup")}
            />
          )}
          <TextArea label="Folders that jobs may read" hint="Beside the system's." {...bound("sharedFolders")} />
          <TextArea label="Attributes" hint="NAME = VALUE, for its machines' ads." {...bound("attributes")} />
        </div>
      </More>
    </Card>
  );
}

function PilotsCard({ draft, bound, change }: Part): ReactNode {
  return (
    <Card title="When it gets pilots">
      <div className={GRID}>
        <TextField label="Minutes that work waits first" {...bound("waitMinutes")} />
        <TextField label="Minutes that a pilot stays idle" {...bound("idleMinutes")} />
        <TextField label="Most pilots" inputMode="numeric" {...bound("maxPilots")} />
        <TextField label="Most cores" placeholder="No limit" inputMode="numeric" {...bound("maxCores")} />
        <UsersField label="Only these users" placeholder="Everyone" {...bound("users")} />
        <GroupsField label="And these groups" {...bound("groups")} />
        <TextField label="Seconds between polls" inputMode="numeric" {...bound("pollSeconds")} />
      </div>
      <CheckField
        label="Trust its users with the site's account"
        hint="Each gets pilots of their own, which run their jobs even on nodes that have no sandbox."
        checked={draft.trustsUsers}
        onChange={({ target }) => change({ trustsUsers: target.checked })}
      />
    </Card>
  );
}
