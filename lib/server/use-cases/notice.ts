import { invalid, Refusal } from "@/lib/model";
import { oneEditAtATime } from "./etags";
import { timeText, type UseCase } from "./use-case";

export const getNotice: UseCase<"getNotice"> = ({ noticeBoard }) =>
  Promise.resolve({ notice: noticeBoard.current ?? null });

export const postNotice: UseCase<"postNotice"> = async ({ noticeBoard, caller }, request) => {
  const now = Date.now();
  const text = request.text.replaceAll("\r\n", "\n").trim();
  const endsAt = Date.parse(request.endsAt);
  if (text === "") throw invalid("The notice has no text.");
  if (endsAt <= now) throw invalid("The notice would have ended already. Give it an end in the future.");
  const notice = { text, endsAt: timeText(endsAt), postedBy: caller.name, postedAt: timeText(now) };
  await oneEditAtATime(() => noticeBoard.replace(notice));
  return notice;
};

export const removeNotice: UseCase<"removeNotice"> = ({ noticeBoard, audit }) =>
  oneEditAtATime(async () => {
    if (!noticeBoard.current) throw new Refusal("not-found", "There is no notice.");
    audit.note({ text: noticeBoard.current.text });
    await noticeBoard.replace(undefined);
    return {};
  });
