import { CalendarPlus, Rss, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, useChange } from "@/lib/client/hooks";
import { textOfTableFile } from "@/lib/formats";
import { countOf } from "@/lib/model";
import type { ReplyOf, RequestOf } from "@/lib/protocol";
import { Button } from "../kit/button";
import { Confirm } from "../kit/confirm";
import { Notice, Problem } from "../kit/feedback";
import { FileField, TextField } from "../kit/field";
import { FormDialog } from "../kit/form-dialog";
import { saveUnlessChanged } from "../kit/shared-draft";
import { Time } from "../kit/time";

type Saved = ReplyOf<"getTimetable">;

const sourceOf = ({ feed, dated }: Saved): unknown => (feed ? [feed.url, feed.location] : dated);

/** Classes from a file or a feed. */
export function TimetableSource({ room, saved }: { room: string; saved: Saved }): ReactNode {
  const [notices, setNotices] = useState<string[]>([]);
  const [file, setFile] = useState<File>();
  const [openedAt] = useState(() => Date.now());
  const { dated, feed } = saved;
  const take = async (source: RequestOf<"setTimetable">["source"], opened: Saved): Promise<void> => {
    const result = await saveUnlessChanged({
      what: "this timetable's dated classes",
      opened: sourceOf(opened),
      read: () => api.call("getTimetable", { room }),
      partOf: sourceOf,
      write: ({ etag }) => api.call("setTimetable", { room, source, etag }),
    });
    setNotices(result.notices);
  };
  const drop = useChange(() => take(null, saved));
  const coming = dated.filter(({ to }) => Date.parse(to) > openedAt);
  const lost =
    coming.length > 0 ? `The room loses ${countOf(coming.length, "dated class", "dated classes")} to come. ` : "";
  const replaced = `It replaces ${coming.length > 0 ? `the ${countOf(coming.length, "dated class", "dated classes")} to come` : "the room's dated classes"}, and the weekly ones if it has any.`;
  const location = (
    <TextField
      label="Only this location"
      name="location"
      defaultValue={feed?.location ?? ""}
      hint="If the timetable covers several rooms, give this room's name in it."
    />
  );
  return (
    <>
      <div className="flex flex-wrap items-center gap-2">
        <p className="w-full text-muted">
          {coming[0] ? (
            <>
              {countOf(coming.length, "dated class", "dated classes")} to come, from <Time at={coming[0].from} />.
            </>
          ) : (
            "No dated classes to come."
          )}
          {feed && " The feed is read every hour."}
        </p>
        <FormDialog
          trigger={<Button icon={CalendarPlus}>Import a file</Button>}
          title="Import a timetable"
          description={`${replaced}${feed ? " The feed is then no longer read." : ""} Only the classes' times are kept. A file whose classes are over changes nothing.`}
          action="Import"
          basis={saved}
          onValues={async (values, opened) =>
            take(
              {
                text: file ? await textOfTableFile(file, file.name, "timetable") : "",
                location: values.location || null,
              },
              opened,
            )
          }
        >
          <FileField
            label="iCalendar, CSV or Excel file"
            accept=".ics,.csv,.tsv,.txt,.xlsx"
            required
            onFile={setFile}
          />
          {location}
        </FormDialog>
        <FormDialog
          trigger={<Button icon={Rss}>{feed ? "Change the feed" : "Follow a feed"}</Button>}
          title="Follow a calendar"
          description={`The portal reads it now, and every hour. ${replaced}`}
          action="Follow"
          basis={saved}
          onValues={(values, opened) => take({ url: values.url ?? "", location: values.location || null }, opened)}
        >
          <TextField
            label="Address"
            name="url"
            required
            defaultValue={feed?.url}
            placeholder="https://timetable.example.edu/room.ics"
          />
          {location}
        </FormDialog>
        {(feed ?? dated.length > 0) && (
          <Confirm
            question={`Drop the dated classes of ${room}?`}
            consequence={`${lost}${feed ? "The feed is no longer read. " : ""}Jobs will then start just before those classes, and lose their work. To have them back, ${feed ? "follow the feed" : "import the file"} again.`}
            action="Drop the classes"
            onConfirm={() => drop.mutate(undefined)}
          >
            <Button tone="danger" icon={Trash2}>
              Drop the dated classes
            </Button>
          </Confirm>
        )}
      </div>
      <Problem error={drop.error} />
      {[...(feed?.fault ? [feed.fault] : []), ...notices].map((notice) => (
        <Notice key={notice}>{notice}</Notice>
      ))}
    </>
  );
}
